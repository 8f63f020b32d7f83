/* SARSA and SARSA(lambda) on MountainCar with 8 tilings of 8x8, as fast as plain C allows.
   It keeps no visit counts or curve, and does not watch for divergence. Define TRACES as 0 or 1. */
#include <math.h>
#include <stdint.h>
#include <string.h>

enum { TILINGS = 8, FEATURES = TILINGS * 81, LIMIT = 200 };
#define ALPHA (0.1 / TILINGS)
#define GAMMA 0.99
#define LAMBDA 0.9
#define FOR_TILINGS _Pragma("GCC unroll 8") for (int k = 0; k < TILINGS; k++)

/* A feature's three actions fill one vector register. With traces, the true weights are
   w + owed * z and the true traces are fade * z. */
typedef double Actions __attribute__((vector_size(32)));
static Actions w[FEATURES], z[FEATURES];
static uint16_t tiles_of_cell[65][65][TILINGS];
static const Actions UNIT[3] = {{1, 0, 0, 0}, {0, 1, 0, 0}, {0, 0, 1, 0}};

static inline uint64_t next_bits(uint64_t *counter) {
    unsigned __int128 wide = (unsigned __int128)(*counter += 0xA0761D6478BD642F);
    wide *= *counter ^ 0xE7037ED1A0B428DB;
    return (uint64_t)(wide >> 64) ^ (uint64_t)wide;
}

static inline const uint16_t *tiles_at(double position, double velocity) {
    return tiles_of_cell[(int)((position + 1.2) * (64 / 1.8))][(int)((velocity + 0.07) * (64 / 0.14))];
}

static inline Actions values_of(const uint16_t *tiles, double owed) {
    Actions weights[2] = {0}, traces[2] = {0};
    FOR_TILINGS {
        weights[k & 1] += w[tiles[k]];
        if (TRACES) traces[k & 1] += z[tiles[k]];
    }
    return TRACES ? weights[0] + weights[1] + owed * (traces[0] + traces[1]) : weights[0] + weights[1];
}

static inline int choose(Actions q, uint64_t bits) {
    uint64_t pick = bits & 0xFFFFFFFF;
    if (bits >> 32 < (uint64_t)(0.1 * 0x1p32)) return pick * 3 >> 32;
    for (int a = 0; a < 3; a++)
        if (q[a] > q[(a + 1) % 3] && q[a] > q[(a + 2) % 3]) return a;
    double best = fmax(q[0], fmax(q[1], q[2]));
    int ties[3], count = 0;
    for (int a = 0; a < 3; a++)
        if (q[a] == best) ties[count++] = a;
    return ties[pick * count >> 32];
}

static void settle(double owed, double fade) {
    for (int i = 0; i < FEATURES; i++) {
        w[i] += owed * z[i];
        z[i] *= fade;
    }
}

void learn(uint64_t counter, int64_t steps) {
    memset(w, 0, sizeof w);
    for (int i = 0; i < 65; i++)
        for (int j = 0; j < 65; j++)
            FOR_TILINGS tiles_of_cell[i][j][k] = k * 81 + (i + k) / 8 + (j + 3 * k % 8) / 8 * 9;

    while (steps > 0) {
        double position = -0.6 + 0.2 * (next_bits(&counter) >> 11) * 0x1p-53, velocity = 0;
        double owed = 0, fade = 1;
        const uint16_t *tiles = tiles_at(position, velocity);
        int a = choose(values_of(tiles, 0), next_bits(&counter));
        for (int age = 0; age < LIMIT && position < 0.5; age++, steps--) {
            velocity += (a - 1) * 0.001 - 0.0025 * cos(3 * position);
            if (__builtin_expect(fabs(velocity) > 0.07, 0)) velocity = copysign(0.07, velocity);
            position += velocity;
            if (__builtin_expect(position < -1.2, 0)) position = -1.2, velocity = 0;

            const uint16_t *next_tiles = tiles_at(position, velocity);
            Actions next = values_of(next_tiles, owed);
            int next_a = choose(next, next_bits(&counter));
            double target = position >= 0.5 ? -1 : -1 + GAMMA * next[next_a];
            double change = ALPHA * (target - values_of(tiles, owed)[a]);
            if (TRACES) {
                Actions full = UNIT[a] / fade;
                FOR_TILINGS {
                    Actions added = full - UNIT[a] * z[tiles[k]];
                    z[tiles[k]] += added;
                    w[tiles[k]] -= owed * added;
                }
                owed += change * fade;
                if ((fade *= GAMMA * LAMBDA) < 1e-6) settle(owed, fade), owed = 0, fade = 1;
            } else {
                FOR_TILINGS w[tiles[k]] += change * UNIT[a];
            }
            tiles = next_tiles, a = next_a;
        }
        if (TRACES) settle(owed, 0);
    }
}
