// Events arrive whole and in order through a buffer of any length, and callbacks are served safely.

#include "check.h"

static MfEvent next(MfEventKinds kind) {
    MfEvent event;
    size_t count;
    OK(mf_world_drain_events(world, &event, 1, sizeof event, &count, NULL));
    IS(count, 1);
    IS(event.kind, kind);
    return event;
}

static void a_short_buffer_loses_nothing(void) {
    OK(mf_world_record_events(world, MF_EVENT_DAMAGED));
    for (int i = 1; i <= 5; i++) PERFORM(DAMAGE, .amount = i, .target = orc);
    MfEvent events[8];
    size_t count, left;
    OK(mf_world_drain_events(world, NULL, 0, sizeof *events, &count, &left));
    HOLDS(count == 0 && left == 5);
    IS(mf_world_drain_events(world, events, 8, sizeof *events, NULL, NULL), MF_ERROR_NULL);
    OK(mf_world_drain_events(world, events, 2, sizeof *events, &count, &left));
    HOLDS(count == 2 && left == 3);
    for (int i = 6; i <= 8; i++) PERFORM(DAMAGE, .amount = i, .target = orc);
    OK(mf_world_drain_events(world, events + 2, 1, sizeof *events, &count, &left));
    HOLDS(count == 1 && left == 5);
    OK(mf_world_drain_events(world, events + 3, 5, sizeof *events, &count, &left));
    HOLDS(count == 5 && left == 0);
    for (int i = 0; i < 8; i++) IS(events[i].amount, i + 1);
}

static void the_events_of_an_effect(void) {
    MfId poison = ID(EFFECT, "poison"), health = ID(ATTRIBUTE, "health");
    MfValue level = {.id = ID(INPUT, "level"), .value = MF_NUMBER(14)};
    PERFORM(APPLY, .subject = ID(EFFECT, "ward"), .target = orc);
    OK(mf_world_record_events(world, MF_EVENT_APPLIED | MF_EVENT_PULSE | MF_EVENT_DAMAGED |
                                         MF_EVENT_DIED | MF_EVENT_REMOVED));
    PERFORM(APPLY, .subject = poison, .target = orc, .source = mage, .count = 2, .inputs = &level,
            .input_count = 1);
    OK(mf_world_advance(world, MF_SECONDS(3), NULL));
    MfEvent applied = next(MF_EVENT_APPLIED), pulse = next(MF_EVENT_PULSE);
    HOLDS(applied.subject == poison && applied.count == 2 && MF_SAME(applied.other, mage));
    HOLDS(MF_SAME(pulse.instance, applied.instance) && pulse.count == 1 && pulse.time == MF_SECONDS(2));
    IS(next(MF_EVENT_REMOVED).reason, MF_REMOVED_SHIELD_SPENT);
    MfEvent hit = next(MF_EVENT_DAMAGED);
    HOLDS(hit.amount == MF_NUMBER(100) && hit.absorbed == MF_NUMBER(30) && hit.excess == MF_NUMBER(10));
    HOLDS(hit.cause == pulse.id && hit.origin == poison && MF_SAME(hit.entity, orc));
    MfEvent died = next(MF_EVENT_DIED);
    HOLDS(MF_SAME(died.other, mage));
    IS(next(MF_EVENT_REMOVED).reason, MF_REMOVED_DIED);

    OK(mf_world_watch_attributes(world, &health, 1));
    OK(mf_world_record_events(world, MF_EVENT_ATTRIBUTE_CHANGED));
    PERFORM(ADD, .subject = ID(ATTRIBUTE, "speed"), .amount = MF_ONE, .target = mage);
    PERFORM(DAMAGE, .amount = MF_NUMBER(5), .target = mage);
    MfEvent changed = next(MF_EVENT_ATTRIBUTE_CHANGED);
    HOLDS(changed.subject == health && changed.before == MF_NUMBER(100) && changed.after == MF_NUMBER(95));
}

static void the_other_events(void) {
    OK(mf_world_record_events(world, MF_EVENT_CROSSED));
    PERFORM(DAMAGE, .amount = MF_NUMBER(90), .target = orc);
    MfEvent crossed = next(MF_EVENT_CROSSED);
    HOLDS(crossed.subject == ID(ATTRIBUTE, "health") && crossed.amount == MF_NUMBER(20) && crossed.count);

    OK(mf_world_record_events(world, MF_ALL_EVENTS & ~(MF_EVENT_ATTRIBUTE_CHANGED | MF_EVENT_CROSSED)));
    PERFORM(HEAL, .amount = MF_NUMBER(95), .target = orc);
    MfEvent tag = next(MF_EVENT_TAG_CHANGED), healed = next(MF_EVENT_HEALED);
    HOLDS(tag.subject == ID(TAG, "low") && tag.before == MF_ONE && tag.after == 0);
    HOLDS(healed.amount == MF_NUMBER(90) && healed.excess == MF_NUMBER(5));

    MfUse *drain = SIZED(MfUse, .ability = ID(ABILITY, "drain"), .caster = mage, .target = orc);
    MfLifecycle use;
    OK(mf_world_use(world, drain, &use));
    MfEvent activated = next(MF_EVENT_ACTIVATED);
    HOLDS(activated.subject == drain->ability && MF_SAME(activated.lifecycle, use));
    OK(mf_world_record_events(world, MF_EVENT_CANCELLED));
    PERFORM(INTERRUPT, .target = mage);
    IS(next(MF_EVENT_CANCELLED).reason, MF_CANCELLED_INTERRUPTED);

    MfTicket ticket;
    OK(mf_world_record_events(world, MF_ALL_EVENTS));
    OK(mf_world_despawn(world, orc));
    IS(next(MF_EVENT_DESPAWNED).key, 2);
    OK(mf_world_queue(world, DO(HEAL, .target = orc), &ticket));
    OK(mf_world_flush(world));
    IS(next(MF_EVENT_REFUSED).reason, MF_REFUSED_STALE);
    MfEvent done = next(MF_EVENT_REQUEST_DONE);
    HOLDS(MF_SAME(done.ticket, ticket));
}

static void cues_carry_their_inputs(void) {
    PERFORM(APPLY, .subject = ID(EFFECT, "thorns"), .target = orc);
    OK(mf_world_record_events(world, MF_EVENT_CUE | MF_EVENT_RAISED));
    PERFORM(RAISE, .subject = ID(CUSTOM_EVENT, "dawn"), .target = orc);
    PERFORM(CUE, .subject = ID(CUE, "fx.glow"), .target = orc);
    IS(next(MF_EVENT_RAISED).subject, ID(CUSTOM_EVENT, "dawn"));
    MfEvent cue = next(MF_EVENT_CUE);
    MfValue inputs[2];
    size_t count;
    OK(mf_world_cue_inputs(world, cue.id, inputs, 2, &count));
    HOLDS(cue.subject == ID(CUE, "fx.glow") && cue.count == 2 && count == 2);
    HOLDS(inputs[0].id == ID(INPUT, "radius") && inputs[0].value == MF_NUMBER(3));
    IS(next(MF_EVENT_CUE).count, 0);
    IS(mf_world_cue_inputs(world, cue.id, inputs, 2, &count), MF_REFUSED_STALE);
}

static void list_everyone(void *calls, MfCall *call, MfId area) {
    ++*(int *)calls;
    IS(area, ID(AREA, "near"));
    MfContext *context = SIZED(MfContext, .time = 0);
    OK(mf_call_context(call, context));
    HOLDS(MF_SAME(context->source, mage) && context->time == MF_SECONDS(1));
    MfKey keys[] = {0, 77, 1};
    MfEntity members[] = {NOBODY, orc};
    OK(mf_call_add_members(call, members, 2));
    OK(mf_call_add_keys(call, keys, 3));

    MfNumber health;
    FAILS(mf_call_perform(call, DO(HEAL, .target = orc), NULL), MF_ERROR_ARGUMENT, "host action");
    FAILS(mf_world_despawn(world, orc), MF_ERROR_IN_USE, "callback");
    IS(mf_entity_attribute(world, orc, ID(ATTRIBUTE, "health"), &health), MF_ERROR_IN_USE);
    IS(mf_world_set_areas(world, NULL, NULL), MF_ERROR_IN_USE);
    IS(mf_world_destroy(world), MF_ERROR_IN_USE);
}

static void areas(void) {
    int calls = 0;
    OK(mf_world_advance(world, MF_SECONDS(1), NULL));
    OK(mf_world_set_areas(world, list_everyone, &calls));
    OK(mf_world_record_events(world, MF_EVENT_DAMAGED | MF_EVENT_WARNING));
    MfAction *blast = DO(DAMAGE, .amount = MF_ONE, .area = ID(AREA, "near"), .source = mage);
    OK(mf_world_perform(world, blast, NULL));
    MfEvent first = next(MF_EVENT_DAMAGED), second = next(MF_EVENT_DAMAGED);
    HOLDS(MF_SAME(first.entity, orc) && MF_SAME(second.entity, mage));
    OK(mf_world_set_areas(world, NULL, NULL));
    OK(mf_world_perform(world, blast, NULL));
    HOLDS(next(MF_EVENT_WARNING).reason == MF_WARNING_HOST_MISSING && calls == 1);
}

static MfBool is_not(void *gone, MfEntity entity, MfKey key) {
    IS(mf_world_despawn(world, entity), MF_ERROR_IN_USE);
    return key == *(MfKey *)gone ? 0 : 256;
}

static void the_liveness_probe(void) {
    MfKey gone = 2;
    MfEntity both[] = {mage, orc};
    MfBool mage_exists, orc_exists;
    OK(mf_world_perform_batch(world, DO(APPLY, .subject = ID(EFFECT, "ward")), both, 2));
    OK(mf_world_set_liveness_probe(world, is_not, &gone));
    OK(mf_world_advance(world, 1, NULL));
    gone = 1;
    OK(mf_world_set_liveness_probe(world, NULL, NULL));
    OK(mf_world_advance(world, 1, NULL));
    OK(mf_entity_exists(world, mage, &mage_exists));
    OK(mf_entity_exists(world, orc, &orc_exists));
    HOLDS(mage_exists && !orc_exists);
}

static MfNumber doubled(void *user, const MfCall *call, const MfNumber *arguments, size_t count) {
    HOLDS(!user && count == 1);
    MfEntity found;
    MfEntityInfo *info = SIZED(MfEntityInfo, .key = 0);
    uint32_t low;
    OK(mf_call_entity_with_key(call, 2, &found));
    OK(mf_call_entity_info(call, found, info));
    OK(mf_call_tag_count(call, found, ID(TAG, "low"), &low));
    HOLDS(info->key == 2 && low == 0);
    return 2 * arguments[0];
}

// Hurts its target, and at a level above 1 runs itself again.
static void shove(void *outer, MfCall *call, const MfValue *inputs, size_t count) {
    MfCall **outer_call = outer;
    MfNumber health;
    IS(count, 1);
    IS(mf_call_add_members(call, &orc, 1), MF_ERROR_ARGUMENT);
    if (*outer_call) IS(mf_call_perform(*outer_call, DO(HEAL, .target = orc), NULL), MF_ERROR_IN_USE);
    OK(mf_call_perform(call, DO(DAMAGE, .amount = inputs[0].value, .target = orc), NULL));
    OK(mf_call_attribute(call, orc, ID(ATTRIBUTE, "health"), &health));
    IS(health, MF_NUMBER(*outer_call ? 97 : 98));
    if (inputs[0].value == MF_ONE) return;
    MfValue less = {.id = inputs[0].id, .value = MF_ONE};
    MfId self = ID(HOST_ACTION, "shove");
    *outer_call = call;
    OK(mf_call_perform(call, DO(CALL, .subject = self, .target = orc, .inputs = &less, .input_count = 1), NULL));
}

static void functions_and_actions(void) {
    MfCall *outer = NULL;
    FAILS(mf_world_define_function(world, "doubld", doubled, NULL), MF_ERROR_NAME, "`doubled`");
    IS(mf_world_define_action(world, "shove", NULL, NULL), MF_ERROR_NULL);
    OK(mf_world_define_function(world, "doubled", doubled, NULL));
    OK(mf_world_define_action(world, "shove", shove, &outer));
    MfValue level = {.id = ID(INPUT, "level"), .value = MF_NUMBER(2)};
    PERFORM(CALL, .subject = ID(HOST_ACTION, "shove"), .target = orc, .inputs = &level, .input_count = 1);
    IS(value_of(orc, "doubled(owner.health)"), MF_NUMBER(194));
}

int main(void) {
    void (*const tests[])(void) = {a_short_buffer_loses_nothing, the_events_of_an_effect,
                                   the_other_events,             cues_carry_their_inputs,
                                   areas,                        the_liveness_probe,
                                   functions_and_actions,        NULL};
    return run(tests);
}
