// Clocks, vars, hooks, auras and summons reach C, and no event or key is lost on the way.

#include "check.h"

static void perform_text(const char *text, MfEntity target) {
    MfCompiledAction *compiled;
    OK(mf_action_compile(world, text, &compiled));
    PERFORM(COMPILED, .compiled = compiled, .target = target);
    OK(mf_action_destroy(compiled));
}

static size_t drain(MfEvent *events, size_t capacity) {
    size_t count;
    OK(mf_world_drain_events(world, events, capacity, sizeof *events, &count, NULL));
    return count;
}

static MfEffectStatus only_effect(MfEntity entity) {
    MfEffectStatus status;
    size_t count;
    OK(mf_entity_effects(world, entity, &status, 1, sizeof status, &count));
    IS(count, 1);
    return status;
}

static void turns_and_vars(void) {
    MfNumber bank;
    for (int i = 0; i < 2; i++) PERFORM(APPLY, .subject = ID(EFFECT, "smoulder"), .target = orc);
    const MfInstance fire = only_effect(orc).instance;
    OK(mf_entity_var(world, orc, fire, "bank", &bank));
    IS(bank, MF_NUMBER(7));
    FAILS(mf_entity_var(world, orc, fire, "bnak", &bank), MF_ERROR_NAME, "`smoulder` has no var");

    OK(mf_world_advance(world, MF_SECONDS(60), NULL));
    perform_text("{ advance_clock = 'turns' }", orc);
    IS(only_effect(orc).duration.remaining, MF_SECONDS(1));
    perform_text("{ advance_clock = 'turns' }", orc);
    OK(mf_world_flush(world));
    IS(mf_entity_var(world, orc, fire, "bank", &bank), MF_REFUSED_STALE);
}

static void a_snapshot_carries_vars(void) {
    static uint8_t bytes[4096];
    size_t length;
    MfNumber bank;
    MfSaveInfo info = {.size = sizeof info};
    for (int i = 0; i < 2; i++) PERFORM(APPLY, .subject = ID(EFFECT, "smoulder"), .target = orc);
    OK(mf_entity_snapshot(world, orc, 0, MF_ENCODING_BINARY, bytes, sizeof bytes, &length));
    OK(mf_save_info(bytes, length, &info));
    IS(info.format, 5);
    const MfEntity twin = spawn("orc", 3);
    OK(mf_world_restore(world, SIZED(MfRestore, .entity = twin, .bytes = bytes, .length = length)));
    OK(mf_entity_var(world, twin, only_effect(twin).instance, "bank", &bank));
    IS(bank, MF_NUMBER(7));
}

static void list_one(void *key, MfCall *call, MfId area) {
    (void)area;
    OK(mf_call_add_keys(call, key, 1));
}

static void an_aura_hastes_whoever_is_near(void) {
    MfKey near = 1;
    MfNumber rate;
    uint32_t limit;
    MfAbilityStatus blink = {.size = sizeof blink};
    OK(mf_world_set_areas(world, list_one, &near));
    PERFORM(APPLY, .subject = ID(EFFECT, "banner"), .target = orc);
    const MfEffectStatus inspired = only_effect(mage), banner = only_effect(orc);
    HOLDS(MF_SAME(inspired.parent, banner.instance) && MF_SAME(inspired.parent_owner, orc));
    OK(mf_entity_clock_rate(world, mage, ID(CLOCK, "hasted"), &rate));
    OK(mf_entity_stack_limit(world, mage, ID(EFFECT, "smoulder"), &limit));
    OK(mf_entity_ability(world, mage, ID(ABILITY, "blink"), &blink));
    HOLDS(rate == MF_NUMBER(2) && limit == 3 && blink.max_charges == 2);

    MfEvent left;
    near = 0;
    OK(mf_world_record_events(world, MF_EVENT_REMOVED));
    OK(mf_world_refresh_auras(world, orc));
    HOLDS(drain(&left, 1) == 1 && left.entity_key == 1 && left.reason == MF_REMOVED_UNLINKED);
}

static void summons_come_and_go(void) {
    MfEvent events[4];
    MfEntity totems[2];
    MfEntityInfo info = {.size = sizeof info};
    size_t count;
    OK(mf_world_record_events(world, MF_EVENT_SPAWNED | MF_EVENT_DESPAWNED));
    PERFORM(APPLY, .subject = ID(EFFECT, "pact"), .target = mage, .source = mage);
    OK(mf_entity_summons(world, mage, totems, 2, &count));
    HOLDS(count == 2 && drain(events, 4) == 2 && MF_SAME(events[1].entity, totems[1]));
    HOLDS(events[1].subject == ID(TEMPLATE, "totem") && events[1].other_key == 1);
    OK(mf_entity_info(world, totems[0], &info));
    HOLDS(MF_SAME(info.summoner, mage));

    OK(mf_entity_set_key(world, totems[0], 10));
    OK(mf_world_advance(world, MF_SECONDS(3), NULL));
    HOLDS(drain(events, 4) == 2 && events[0].kind == MF_EVENT_DESPAWNED && events[0].key == 10);
}

static void a_hook_negates_a_hit(void) {
    PERFORM(APPLY, .subject = ID(EFFECT, "aegis"), .target = orc);
    IS(mf_world_perform(world, DO(DAMAGE, .amount = MF_ONE, .target = orc), NULL),
       MF_REFUSED_NEGATED);
}

static void a_killing_blow_names_its_victim_to_a_slow_reader(void) {
    MfEvent event;
    OK(mf_world_record_events(world, MF_EVENT_DAMAGED | MF_EVENT_DIED));
    PERFORM(DAMAGE, .amount = MF_NUMBER(100), .target = orc, .source = mage);
    for (int i = 0; i < 2; i++) {
        for (int frame = 0; frame < 3; frame++) OK(mf_world_advance(world, MF_FRAME(60), NULL));
        IS(drain(&event, 1), 1);
        HOLDS(event.entity_key == 2 && event.other_key == 1);
    }
    IS(mf_entity_info(world, orc, SIZED(MfEntityInfo, .key = 0)), MF_REFUSED_STALE);
}

int main(void) {
    void (*const tests[])(void) = {turns_and_vars,
                                   an_aura_hastes_whoever_is_near,
                                   summons_come_and_go,
                                   a_hook_negates_a_hit,
                                   a_killing_blow_names_its_victim_to_a_slow_reader,
                                   a_snapshot_carries_vars,
                                   NULL};
    return run_under("mechanics.toml", tests);
}
