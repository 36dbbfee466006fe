ITEM
#undef ITEM
