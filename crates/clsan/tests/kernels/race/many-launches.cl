// Launches share their cells, and there are more of them than tags.
// flags: --checks default,race,uninit
// buffer: out int[4]
// buffer: up int[4] iota
// buffer: down int[4] = 3 2 1 0
// buffer: twice int[4] = 0 1 2 2
// launch: scatter(out, up) global=4 local=2
// launch: scatter(out, up) global=1
// launch: scatter(out, up) global=1
// launch: scatter(out, up) global=1
// launch: scatter(out, up) global=1
// launch: scatter(out, up) global=1
// launch: scatter(out, up) global=1
// launch: scatter(out, up) global=1
// launch: scatter(out, up) global=1
// launch: scatter(out, up) global=1
// launch: scatter(out, up) global=1
// launch: scatter(out, up) global=1
// launch: scatter(out, up) global=1
// launch: scatter(out, up) global=1
// launch: scatter(out, up) global=1
// launch: scatter(out, down) global=4 local=2
// launch: scatter(out, twice) global=4 local=2
kernel void scatter(global int *out, global const int *at) {
    out[at[get_global_id(0)]] += 1; // expect: data-race offset=8 count=1
}
