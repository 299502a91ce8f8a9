// The listener hears events between causes and may call back. Observers follow one use, and are released once.

#include "check.h"

static int heard, released;
static MfEventKinds seen[8];

// Heals each hit back, and hears that heal only after it has returned.
static void heal_back(void *user, MfWorld *lent, const MfEvent *event) {
    IS(*(int *)user, 7);
    seen[heard++] = event->kind;
    if (event->kind != MF_EVENT_DAMAGED) return;
    MfNumber health;
    OK(mf_entity_attribute(lent, event->entity, ID(ATTRIBUTE, "health"), &health));
    IS(health, MF_NUMBER(70));
    IS(event->entity_key, 2);
    IS(event->other_key, 1);
    OK(mf_world_perform(lent, DO(HEAL, .target = event->entity, .amount = event->amount), NULL));
    IS(heard, 1);
}

static void the_listener_calls_back(void) {
    int user = 7;
    heard = 0;
    OK(mf_world_set_listener(world, MF_EVENT_DAMAGED | MF_EVENT_HEALED, heal_back, &user));
    PERFORM(DAMAGE, .target = orc, .source = mage, .amount = MF_NUMBER(30));
    IS(heard, 2);
    IS(seen[1], MF_EVENT_HEALED);
    IS(value_of(orc, "owner.health"), MF_NUMBER(100));

    OK(mf_world_set_listener(world, MF_ALL_EVENTS, NULL, NULL));
    PERFORM(DAMAGE, .target = orc, .amount = MF_NUMBER(30));
    IS(heard, 2);
    uint64_t count;
    OK(mf_world_event_count(world, MF_EVENT_DAMAGED | MF_EVENT_HEALED, &count));
    IS(count, 3);
}

static void overstep(void *user, MfWorld *lent, const MfEvent *event) {
    (void)user;
    MfValue inputs[2];
    size_t count;
    OK(mf_world_cue_inputs(lent, event->id, inputs, 2, &count));
    IS(inputs[0].value + inputs[1].value, MF_NUMBER(5));
    IS(mf_world_flush(world), MF_ERROR_IN_USE);
    IS(mf_world_destroy(world), MF_ERROR_IN_USE);
    FAILS(mf_world_destroy(lent), MF_ERROR_IN_USE, "a callback cannot destroy");
    FAILS(mf_world_save(lent, MF_ENCODING_BINARY, NULL, 0, &count), MF_ERROR_SAVE, "listener");
    OK(mf_world_set_listener(lent, 0, NULL, NULL));
    heard++;
}

static void the_listener_has_limits_and_can_remove_itself(void) {
    heard = 0;
    PERFORM(APPLY, .subject = ID(EFFECT, "thorns"), .target = orc);
    OK(mf_world_set_listener(world, MF_EVENT_CUE, overstep, NULL));
    PERFORM(RAISE, .subject = ID(CUSTOM_EVENT, "dawn"), .target = orc);
    PERFORM(RAISE, .subject = ID(CUSTOM_EVENT, "dawn"), .target = orc);
    IS(heard, 1);
}

static void watch(void *user, const MfEvent *event) {
    HOLDS(user == &heard && released == 0);
    IS(event->entity_key, 1);
    IS(event->other_key, 2);
    seen[heard++] = event->kind;
}

static void release(void *user) {
    HOLDS(user == &heard);
    released++;
}

static MfLifecycle observed_drain(void) {
    MfLifecycle use;
    heard = released = 0;
    OK(mf_world_use(world, SIZED(MfUse, .ability = ID(ABILITY, "drain"), .caster = mage, .target = orc), &use));
    OK(mf_world_observe(world, use, watch, release, &heard));
    return use;
}

static void an_observer_follows_its_use(void) {
    MfLifecycle use = observed_drain();
    OK(mf_world_advance(world, MF_SECONDS(5), NULL));
    IS(heard, 4);
    IS(seen[0], MF_EVENT_EXECUTED);
    IS(seen[2], MF_EVENT_CHANNEL_PULSE);
    IS(seen[3], MF_EVENT_COMPLETED);
    IS(released, 1);
    IS(mf_world_observe(world, use, watch, release, &heard), MF_REFUSED_STALE);
    IS(released, 2);
}

static void a_discarded_observer_is_released(void) {
    MfCheckpoint *before;
    OK(mf_checkpoint_create(world, &before));
    observed_drain();
    OK(mf_world_rollback(world, before));
    IS(released, 1);
    OK(mf_checkpoint_destroy(before));

    observed_drain();
    OK(mf_world_destroy(world));
    world = NULL;
    HOLDS(released == 1 && heard == 0);
}

int main(void) {
    void (*const tests[])(void) = {the_listener_calls_back, the_listener_has_limits_and_can_remove_itself,
                                   an_observer_follows_its_use, a_discarded_observer_is_released, NULL};
    return run(tests);
}
