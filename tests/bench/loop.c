/* The speed limit: tabular learning in C, with every size fixed when it is compiled.
 *
 * STATES, ACTIONS, OUTCOMES, STARTS and LIMIT describe the world. METHOD is 0 for Q-learning, 1 for
 * SARSA and 2 for SARSA(0.9) with replacing traces. BRANCHY says how the best action is found.
 * It keeps no visit counts and no curve. Alpha is 0.1, gamma 0.99 and epsilon 0.1.
 */
#include <stdint.h>

typedef struct { uint32_t upto, next, ends; float reward; } outcome;
typedef struct { double *value, z; } trace;

static _Alignas(64) double Q[STATES][ACTIONS];

static inline uint64_t next_bits(uint64_t *counter) {
    uint64_t x = *counter += 0xA0761D6478BD642FULL;
    __uint128_t product = (__uint128_t)x * (x ^ 0xE7037ED1A0B428DBULL);
    return (uint64_t)(product >> 64) ^ (uint64_t)product;
}

static inline double highest(const double *row) {
    double best = row[0];
    for (int a = 1; a < ACTIONS; a++) best = row[a] > best ? row[a] : best;
    return best;
}

static inline __attribute__((always_inline)) int choose(const double *row, uint32_t draw) {
    uint64_t spread = (uint32_t)(draw * 2654435761U);
    if (draw < 429496730U) return spread * ACTIONS >> 32;
    if (BRANCHY) {
        int leader = 0, tied = 0;
        double best = row[0];
        for (int a = 1; a < ACTIONS; a++) {
            if (row[a] < best) continue;
            tied = row[a] == best;
            leader = a, best = row[a];
        }
        if (!tied) return leader;
    }
    double best = highest(row);
    unsigned leaders = 0;
    for (int a = 0; a < ACTIONS; a++) leaders |= (unsigned)(row[a] >= best) << a;
    if (leaders & (leaders - 1))
        for (int skip = spread * __builtin_popcount(leaders) >> 32; skip; skip--)
            leaders &= leaders - 1;
    return __builtin_ctz(leaders);
}

double learn(const outcome world[][ACTIONS][OUTCOMES], const uint32_t *starts, uint64_t seed,
             int64_t steps) {
    trace traces[100]; /* 0.891 to the power of 80 is below the cutoff. */
    double total = 0;
    for (int i = 0; i < STATES * ACTIONS; i++) Q[i / ACTIONS][i % ACTIONS] = 0;
    while (steps > 0) {
        uint64_t bits = next_bits(&seed);
        uint32_t s = starts[(bits >> 32) * STARTS >> 32];
        int a = METHOD ? choose(Q[s], bits) : 0, live = 0;
        int64_t last = steps > LIMIT ? steps - LIMIT : 0;
        do {
            bits = next_bits(&seed);
            if (!METHOD) a = choose(Q[s], bits >> 32);
            const outcome *o = world[s][a];
            int passed = 0;
            for (int k = 0; k + 1 < OUTCOMES; k++) passed += (uint32_t)bits > o[k].upto;
            o += passed;
            double *value = &Q[s][a];
            s = o->next;
            if (METHOD) a = choose(Q[s], bits >> 32);
            double onward = METHOD ? Q[s][a] : highest(Q[s]);
            double move = 0.1 * (o->reward + (o->ends ? 0 : 0.99 * onward) - *value);
            *value += move;
            if (METHOD == 2) {
                int kept = 0;
                for (int i = 0; i < live; i++) {
                    trace older = {traces[i].value, traces[i].z * (0.99 * 0.9)};
                    if (older.value == value || older.z < 1e-4) continue;
                    *older.value += move * older.z;
                    traces[kept++] = older;
                }
                traces[kept] = (trace){value, 1};
                live = kept + 1;
            }
            total += o->reward;
            steps--;
            if (o->ends) break;
        } while (steps > last);
    }
    return total;
}
