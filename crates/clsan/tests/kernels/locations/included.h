#pragma once

void put(global int *to, int at) {
    to[at] = 1;
}
