// The deepest chains that rules can allow run on a thread with 256 KiB of stack, as an engine's
// job threads may have. Each must reach `chain_depth`, so that none passes by being short.

#define _POSIX_C_SOURCE 200809L
#include <pthread.h>

#include "check.h"

#define PRELUDE \
    "events = ['again']\n" \
    "host.actions = ['relay']\n" \
    "limits = { chain_depth = 256, effect_slots = 1000 }\n" \
    "attributes.health = { default = 1000000, lethal = true }\n"

enum { CROWD = 300 };

static MfEntity crowd[CROWD];

// Each entity's area is the next one.
static void next_in_line(void *user, MfCall *call, MfId area) {
    MfContext roles = {.size = sizeof roles};
    MfEntityInfo owner = {.size = sizeof owner};
    (void)user, (void)area;
    OK(mf_call_context(call, &roles));
    OK(mf_call_entity_info(call, roles.owner, &owner));
    const MfKey next = owner.key + 1;
    OK(mf_call_add_keys(call, &next, 1));
}

static void relay(void *user, MfCall *call, const MfValue *inputs, size_t count) {
    (void)user, (void)inputs, (void)count;
    mf_call_perform(call, DO(APPLY, .subject = ID(EFFECT, "start"), .target = crowd[0]), NULL);
}

static const char *const CHAINS[] = {
    PRELUDE "templates.orc = {}\n"
            "effects.start = { on_apply = [{ apply = 'start' }] }",
    PRELUDE "templates.orc = {}\n"
            "effects.start = { on_apply = [{ call = 'relay' }] }",
    PRELUDE "templates.orc = {}\n"
            "effects.start = { duration = '1s', on_apply = [{ apply = 'start', on = 'area:next' }] }",
    PRELUDE "templates.orc = { effects = ['thorns'] }\n"
            "effects.start = { on_apply = [{ damage = 1 }] }\n"
            "[effects.thorns]\nduration = 'infinite'\n"
            "triggers = [{ event = 'damaged', actions = [{ damage = 1, on = 'area:next' }] }]",
    PRELUDE "templates.orc = { effects = ['fuse'] }\n"
            "effects.start = { on_apply = [{ remove = 'fuse' }] }\n"
            "effects.fuse = { duration = 'infinite', on_remove = [{ remove = 'fuse', on = 'area:next' }] }",
};

static void *run_chain(void *unused) {
    PERFORM(APPLY, .subject = ID(EFFECT, "start"), .target = crowd[0]);
    return unused;
}

int main(void) {
    pthread_attr_t small;
    OK(pthread_attr_init(&small));
    OK(pthread_attr_setstacksize(&small, 256 * 1024));
    for (size_t chain = 0; chain < sizeof CHAINS / sizeof *CHAINS; chain++) {
        fprintf(stderr, "chain %zu\n", chain);
        OK(mf_rules_parse(CHAINS[chain], &rules));
        OK(mf_world_create(rules, 1, &world));
        OK(mf_world_set_areas(world, next_in_line, NULL));
        OK(mf_world_define_action(world, "relay", relay, NULL));
        OK(mf_world_record_events(world, MF_EVENT_WARNING));
        for (MfKey i = 0; i < CROWD; i++) crowd[i] = spawn("orc", i + 1);

        pthread_t job;
        OK(pthread_create(&job, &small, run_chain, NULL));
        OK(pthread_join(job, NULL));

        MfEvent cut = {0};
        size_t count;
        OK(mf_world_drain_events(world, &cut, 1, sizeof cut, &count, NULL));
        IS(cut.reason, MF_WARNING_CHAIN_DEPTH);
        OK(mf_world_destroy(world));
        OK(mf_rules_destroy(rules));
    }
    return pthread_attr_destroy(&small);
}
