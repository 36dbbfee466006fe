#define text(v) #v
#define expanded_text(v) text(v)
#define glue(a, b) a ## b
#define expanded_glue(a, b) glue(a, b)
#define three(a, b, c) a ## b ## c
#define LOW 1
#define HIGHLOW "joined"
#define nothing
text(LOW) expanded_text(LOW) text() text(  a   +b /* c */ d
  e ) text("quote\"d\n" '\'' '"') text((a, b)) text(: @)
expanded_text(a nothing b) expanded_text(nothing a) expanded_text(a(LOW)LOW) expanded_text(-LOW- LOW)
glue(HIGH, LOW) expanded_glue(HIGH, LOW) glue(<, <=) glue(1, e) glue(1e, +) glue(., 5f) glue(L, 'a')
three(1, 2, 3) three(, 4, 5) three(6, , 7) three(8, 9, ) three(10, , ) three(, 11, ) three(, , 12) three(, , )
glue(a b, c d) glue(glue, )(x, y) expanded_text(three(a, , c) three(, b, ))
#define hashes # ## #
#define between(a, b) expanded_text(a hashes b)
between(x, y)
#define object_paste left ## right
#define spaced(a) [ a ] [a]
object_paste expanded_text(spaced()) expanded_text(spaced( 1 ))
