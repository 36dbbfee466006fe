typedef struct { int a[2]; float f; } Item;
Item make(void);
void nothing(void);
void expressions(global Item *items, global void *raw, int i, uint u, float f, bool b, char c) {
    i = +i - -i * ~i / !i % (i << u >> c) & i | i ^ b;
    i += f, f -= i, c <<= 2, u %= 3, b |= i, b++, f++;
    i = i < f == u >= c != (items > items) && raw || f;
    i = i ? f : c ? (i, u) : b;
    i ? nothing() : (void)0;
    i = sizeof i + sizeof(Item) + sizeof -i + sizeof(int[2]) + sizeof (i) * 2 + sizeof (Item){0}.a;
    i = (int)f + (int)(char)-f + (i)-1 + (Item){{1}, 2}.a[1] + make().a[0] + 1[items->a];
    items = raw, raw = items, items = i ? raw : 0, items += &items[1] - items;
    items->f = (*items).f = (&items[0])->f = (i ? make() : *items).f;
    f = 1.f + .5 + 1e3f + 0x1.8p1f + 1.E-2 + 017 + 0xFu + 1UL + 1lu + '\0' + 'ab';
    f = M_PI_F + FLT_MAX + INFINITY + INT_MIN + CHAR_BIT + true;
    b = items, b = !raw, b = items == NULL, u = (size_t)items, items = (global Item *)(size_t)u;
}
