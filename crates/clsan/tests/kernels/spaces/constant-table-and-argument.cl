// buffer: weights int[2] read-only = 10 20
// buffer: out int[4]
// launch: look_up(weights, out) global=4
// result: out = 112 123 105 0
constant int primes[] = {2, 3, 5};

kernel void look_up(constant int *weights, global int *out) {
    int i = get_global_id(0);
    int prime = primes[i];   // expect: out-of-bounds space=constant object=primes offset=12 object-size=12
    int weight = weights[i]; // expect: out-of-bounds space=constant object=weights offset=8 count=2
    int letter = "ddd"[i + i / 3]; // expect: out-of-bounds space=constant offset=4 size=1 object-size=4
    out[i] = prime + weight + letter;
}
