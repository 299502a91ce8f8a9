// What the C test programs share: checks, the rules, and a world with a mage and an orc in it.

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "massforge.h"

static inline void same(long long found, long long expected, const char *what, int line) {
    if (found == expected) return;
    fprintf(stderr, "line %d: %s is %lld, not %lld\n", line, what, found, expected);
    fprintf(stderr, "last error: %s\n", mf_last_error());
    exit(EXIT_FAILURE);
}

#define IS(found, expected) same((long long)(found), (long long)(expected), #found, __LINE__)
#define OK(call) IS(call, MF_OK)
#define HOLDS(condition) IS(!!(condition), 1)
#define FAILS(call, status, words) (IS(call, status), HOLDS(strstr(mf_last_error(), words)))
#define SIZED(type, ...) (&(type){.size = sizeof(type), __VA_ARGS__})
#define DO(what, ...) SIZED(MfAction, .verb = MF_DO_##what, __VA_ARGS__)
#define PERFORM(...) OK(mf_world_perform(world, DO(__VA_ARGS__), NULL))
#define ID(kind, name) id_of(MF_KIND_##kind, name)
#define NOBODY ((MfEntity){0, 0})

static MfRules *rules;
static MfWorld *world;
static MfEntity mage, orc;

static inline MfId id_of(MfKind kind, const char *name) {
    MfId id;
    OK(mf_rules_find(rules, kind, name, &id));
    return id;
}

static inline MfEntity spawn(const char *name, MfKey key) {
    MfEntity entity;
    OK(mf_world_spawn(world, SIZED(MfSpawn, .template_id = ID(TEMPLATE, name), .key = key), &entity));
    return entity;
}

static inline MfNumber value_of(MfEntity entity, const char *formula) {
    MfNumber value;
    OK(mf_world_evaluate(world, formula, entity, NOBODY, &value));
    return value;
}

static inline uint64_t hash_of(const MfWorld *hashed) {
    uint64_t hash;
    OK(mf_world_hash(hashed, &hash));
    return hash;
}

// Runs each test of a list that ends in null on a fresh world.
static inline int run_under(const char *path, void (*const *tests)(void)) {
    for (; *tests; tests++) {
        OK(mf_rules_load(path, &rules));
        OK(mf_world_create(rules, 1, &world));
        mage = spawn("mage", 1);
        orc = spawn("orc", 2);
        (*tests)();
        OK(mf_world_destroy(world));
        OK(mf_rules_destroy(rules));
    }
    return EXIT_SUCCESS;
}

static inline int run(void (*const *tests)(void)) { return run_under("rules.toml", tests); }
