%:define GLUE(a, b) a %:%: b
%:define TEXT(a) %:a
GLUE(x, y) TEXT(z) a<:1:> <% %>
??=define TRIGRAPH ??( ??) ??! ??- ??' ??< ??>
TRIGRAPH "what??!"
spl\
it "str\
ing" +\
+ /\
* comment *\
/ // continued \
comment
#def\
ine LONG 1 /* a comment
that spans lines */ 2
LONG a+++++b x<<=y>>=z ... .. 1..2 1e+5 0x1p-3f 0xe+1 1.e-x a.b .5 $dollar "/* no */" '//' a/**/b
