// Every verb, request and query gives what the rules say.

#include "check.h"

#define ORC_HAS(formula, whole) IS(value_of(orc, formula), MF_NUMBER(whole))

static void writes_damage_and_heals(void) {
    PERFORM(SET, .subject = ID(ATTRIBUTE, "mana"), .amount = MF_NUMBER(7), .target = orc);
    PERFORM(ADD, .subject = ID(ATTRIBUTE, "mana"), .amount = MF_NUMBER(3), .target = orc);
    PERFORM(SCALE, .subject = ID(ATTRIBUTE, "mana"), .amount = MF_ONE / 2, .target = orc);
    PERFORM(APPLY, .subject = ID(EFFECT, "thorns"), .target = orc);
    MfOutcome *hit = SIZED(MfOutcome, .amount = 0);
    MfId melee = ID(LABEL, "melee");
    MfAction *fire = DO(DAMAGE, .subject = ID(DAMAGE, "fire"), .amount = MF_NUMBER(15),
                        .target = orc, .labels = &melee, .label_count = 1);
    OK(mf_world_perform(world, fire, hit));
    IS(hit->amount, MF_NUMBER(30));
    ORC_HAS("owner.mana", 6);
    PERFORM(HEAL, .amount = MF_NUMBER(5), .target = orc);
    ORC_HAS("owner.health", 75);
    PERFORM(DAMAGE, .amount = MF_NUMBER(75), .target = orc);
    FAILS(mf_world_perform(world, fire, NULL), MF_REFUSED_DEAD, "dead");
    PERFORM(REVIVE, .amount = MF_NUMBER(40), .target = orc);
    ORC_HAS("owner.health", 40);
}

static void effects(void) {
    MfId poison = ID(EFFECT, "poison");
    MfOutcome *applied = SIZED(MfOutcome, .amount = 0);
    MfAction *apply = DO(APPLY, .subject = poison, .target = orc, .source = mage, .count = 3);
    OK(mf_world_perform(world, apply, applied));
    PERFORM(APPLY, .subject = ID(EFFECT, "ward"), .target = orc);
    OK(mf_world_advance(world, MF_MILLISECONDS(2500), NULL));

    MfEffectStatus status[2];
    size_t count;
    OK(mf_entity_effects(world, orc, status, 2, sizeof *status, &count));
    HOLDS(count == 2 && status[0].effect == poison && status[0].stacks == 3);
    HOLDS(MF_SAME(status[0].instance, applied->instance) && MF_SAME(status[0].source, mage));
    IS(status[0].duration.remaining, MF_MILLISECONDS(3500));
    IS(status[0].duration.total, MF_SECONDS(6));
    IS(status[0].next_pulse, MF_MILLISECONDS(1500));
    HOLDS(status[1].duration.remaining == MF_NEVER && status[1].next_pulse == MF_NEVER);
    MfNumber shield, base, speed;
    OK(mf_entity_shield(world, orc, &shield));
    HOLDS(shield == MF_NUMBER(20) && status[1].shield == shield);
    OK(mf_entity_base(world, orc, ID(ATTRIBUTE, "speed"), &base));
    OK(mf_entity_attribute(world, orc, ID(ATTRIBUTE, "speed"), &speed));
    HOLDS(base == MF_NUMBER(10) && speed == MF_NUMBER(7));

    PERFORM(REFRESH, .subject = poison, .target = orc);
    PERFORM(EXTEND, .subject = poison, .target = orc, .amount = MF_NUMBER(2));
    ORC_HAS("remaining(owner, poison)", 8);
    PERFORM(REMOVE, .subject = poison, .target = orc, .source = orc, .only_from_source = 1);
    PERFORM(REMOVE, .subject = poison, .target = orc, .count = 1);
    uint32_t stacks;
    OK(mf_entity_stacks(world, orc, poison, &stacks));
    IS(stacks, 2);
    PERFORM(DISPEL, .subject = ID(LABEL, "debuff"), .target = orc);
    OK(mf_world_remove_instance(world, orc, status[1].instance));
    OK(mf_entity_effects(world, orc, NULL, 0, sizeof *status, &count));
    IS(count, 0);
}

static void tags_and_names(void) {
    MfId rooted, state;
    OK(mf_world_intern(world, MF_KIND_TAG, "state.rooted", &rooted));
    OK(mf_world_intern(world, MF_KIND_TAG, "state", &state));
    PERFORM(ADD_TAG, .subject = rooted, .target = orc, .count = 3);
    PERFORM(REMOVE_TAG, .subject = rooted, .target = orc);
    uint32_t held;
    OK(mf_entity_tag_count(world, orc, state, &held));
    MfTagCount tags[1];
    size_t count;
    OK(mf_entity_tags(world, orc, tags, 1, &count));
    HOLDS(held == 2 && count == 1 && tags[0].tag == rooted && tags[0].count == 2);

    char name[16];
    OK(mf_world_name(world, rooted, name, sizeof name, &count));
    HOLDS(count == 13 && !strcmp(name, "state.rooted") && MF_KIND_OF(rooted) == MF_KIND_TAG);
    MfId attributes[3];
    OK(mf_rules_list(rules, MF_KIND_ATTRIBUTE, attributes, 3, &count));
    OK(mf_rules_name(rules, attributes[2], name, sizeof name, &count));
    HOLDS(!strcmp(name, "speed"));
}

static void grants_and_charges(void) {
    MfId blink = ID(ABILITY, "blink"), granted[2];
    MfUse *use = SIZED(MfUse, .ability = blink, .caster = orc);
    IS(mf_world_can_use(world, use), MF_REFUSED_NOT_GRANTED);
    PERFORM(GRANT, .subject = blink, .target = orc);
    size_t count;
    OK(mf_entity_abilities(world, orc, granted, 2, &count));
    HOLDS(count == 1 && granted[0] == blink);
    OK(mf_world_use(world, use, NULL));
    OK(mf_world_use(world, use, NULL));
    IS(mf_world_use(world, use, NULL), MF_REFUSED_NO_CHARGES);
    PERFORM(REDUCE_COOLDOWN, .subject = blink, .target = orc, .amount = MF_NUMBER(4));
    PERFORM(REVOKE, .subject = blink, .target = orc);
    MfAbilityStatus *status = SIZED(MfAbilityStatus, .granted = 1);
    OK(mf_entity_ability(world, orc, blink, status));
    HOLDS(!status->granted && status->charges == 0 && status->max_charges == 2);
    HOLDS(status->recharge.remaining == MF_SECONDS(6) && status->ready_in == MF_SECONDS(6));
}

static MfTicketStatus poll(MfTicket ticket) {
    MfTicketStatus status = {.size = sizeof status};
    OK(mf_world_ticket(world, ticket, &status));
    return status;
}

static void a_queued_channel(void) {
    MfValue level = {.id = ID(INPUT, "level"), .value = MF_NUMBER(7)};
    MfUse *drain = SIZED(MfUse, .ability = ID(ABILITY, "drain"), .caster = mage, .target = orc,
                         .inputs = &level, .input_count = 1);
    MfTicket first, second;
    OK(mf_world_queue_use(world, drain, &first));
    OK(mf_world_queue_use(world, drain, &second));
    IS(poll(first).state, MF_TICKET_PENDING);
    OK(mf_world_flush(world));
    HOLDS(poll(second).state == MF_TICKET_REFUSED && poll(second).reason == MF_REFUSED_BUSY);
    MfCastStatus *cast = SIZED(MfCastStatus, .phase = 0);
    OK(mf_entity_cast(world, mage, cast));
    HOLDS(cast->phase == MF_PHASE_CAST && !cast->committed && MF_SAME(cast->target, orc));
    MfCountdown global;
    OK(mf_entity_group_cooldown(world, mage, ID(COOLDOWN_GROUP, "global"), &global));
    IS(global.remaining, MF_SECONDS(1));

    OK(mf_world_advance(world, MF_SECONDS(2), NULL));
    ORC_HAS("owner.health", 93);
    IS(poll(first).state, MF_TICKET_RUNNING);
    OK(mf_world_lifecycle(world, poll(first).lifecycle, cast));
    HOLDS(cast->phase == MF_PHASE_CHANNEL && cast->pulses_done == 1 && cast->pulses == 2);
    PERFORM(INTERRUPT, .target = mage);
    HOLDS(poll(first).state == MF_TICKET_CANCELLED && poll(first).reason == MF_CANCELLED_INTERRUPTED);
    OK(mf_entity_cast(world, mage, cast));
    IS(cast->phase, MF_PHASE_NONE);

    MfLifecycle use;
    OK(mf_world_advance(world, MF_SECONDS(4), NULL));
    OK(mf_world_use(world, drain, &use));
    OK(mf_world_cancel_use(world, use));
    IS(mf_world_lifecycle(world, use, cast), MF_REFUSED_STALE);
}

static void queued_actions(void) {
    MfAction *hit = DO(DAMAGE, .amount = MF_NUMBER(9), .target = orc);
    MfTicket kept, withdrawn;
    OK(mf_world_queue(world, hit, &kept));
    OK(mf_world_queue(world, hit, &withdrawn));
    MfStatistics *statistics = SIZED(MfStatistics, .entities = 0);
    OK(mf_world_statistics(world, statistics));
    HOLDS(statistics->entities == 2 && statistics->pending_requests == 2);
    OK(mf_world_cancel_ticket(world, withdrawn));
    OK(mf_world_tick(world, 0, NULL));
    HOLDS(poll(kept).state == MF_TICKET_COMPLETED && poll(kept).amount == MF_NUMBER(9));
    IS(poll(withdrawn).reason, MF_CANCELLED_WITHDRAWN);
    ORC_HAS("owner.health", 91);
}

static void the_clock(void) {
    MfProgress *progress = SIZED(MfProgress, .banked = 0);
    OK(mf_world_set_dilation(world, MF_ONE / 2));
    OK(mf_world_set_held(world, 1));
    OK(mf_world_advance(world, MF_SECONDS(4), progress));
    HOLDS(progress->elapsed == 0 && progress->banked == MF_SECONDS(2));
    OK(mf_world_set_held(world, 0));
    OK(mf_world_tick(world, MF_SECONDS(2), progress));
    OK(mf_world_set_paused(world, 2));
    MfClock *now = SIZED(MfClock, .now = 0);
    OK(mf_world_clock(world, now));
    HOLDS(now->now == MF_SECONDS(3) && progress->elapsed == now->now);
    HOLDS(now->paused == 1 && !now->held && now->dilation == MF_ONE / 2);
    MfBool regenerating;
    OK(mf_entity_is_regenerating(world, mage, ID(ATTRIBUTE, "mana"), &regenerating));
    IS(regenerating, 1);

    MfTime frame;
    MfNumber tenth;
    OK(mf_time_from_seconds(1.0 / 60, &frame));
    OK(mf_number_from_double(-0.1, &tenth));
    HOLDS(frame == MF_FRAME(60) && tenth == -MF_ONE / 10);
    HOLDS(mf_time_to_seconds(MF_MILLISECONDS(250)) == 0.25 && mf_number_to_double(MF_ONE / 2) == 0.5);
}

static void crowds(void) {
    MfId health = ID(ATTRIBUTE, "health");
    MfValue wounded = {.id = health, .value = MF_NUMBER(60)};
    MfSpawn *horde = SIZED(MfSpawn, .template_id = ID(TEMPLATE, "orc"), .attributes = &wounded,
                           .attribute_count = 1);
    OK(mf_source_id_named("horde", &horde->source_id));
    MfEntity orcs[3], all[4], keyed;
    OK(mf_world_spawn_batch(world, horde, orcs, 3));
    OK(mf_world_despawn(world, orcs[1]));
    IS(mf_world_perform_batch(world, DO(DAMAGE, .amount = MF_ONE), orcs, 3), MF_REFUSED_STALE);
    MfNumber values[3];
    MfBool found[3];
    IS(mf_world_attribute_batch(world, health, orcs, 3, values, found), MF_REFUSED_STALE);
    HOLDS(values[0] == MF_NUMBER(59) && values[1] == 0 && values[2] == MF_NUMBER(59));
    HOLDS(found[0] && !found[1] && found[2]);

    size_t count;
    uint32_t index;
    OK(mf_world_entities(world, all, 4, &count));
    OK(mf_world_attribute_batch(world, health, all, 3, values, NULL));
    OK(mf_entity_index(all[3], &index));
    HOLDS(count == 4 && MF_SAME(all[3], orcs[2]) && index == 4);
    IS(mf_entity_set_key(world, orcs[0], 2), MF_REFUSED_KEY_TAKEN);
    OK(mf_entity_set_key(world, orcs[0], 9));
    OK(mf_world_entity_with_key(world, 9, &keyed));
    MfEntityInfo *info = SIZED(MfEntityInfo, .key = 0);
    OK(mf_entity_info(world, keyed, info));
    HOLDS(info->alive && info->key == 9 && info->source_id == horde->source_id);
    IS(info->template_id, horde->template_id);
    OK(mf_world_entity_with_key(world, 10, &keyed));
    HOLDS(MF_IS_NULL(keyed));
}

static void rules_in_memory(void) {
    const char *first = "include = ['units.toml']", *second = "[templates.imp] and no more";
    MfSource sources[] = {{"data/main.toml", (const uint8_t *)first, strlen(first)},
                          {"data/units.toml", (const uint8_t *)second, 15}};
    MfRules *loaded;
    MfId imp;
    FAILS(mf_rules_from_sources(sources, 1, &loaded), MF_ERROR_RULES, "units.toml");
    OK(mf_rules_from_sources(sources, 2, &loaded));
    OK(mf_rules_find(loaded, MF_KIND_TEMPLATE, "imp", &imp));
    OK(mf_rules_destroy(loaded));
}

static void tooltips_and_meta(void) {
    const MfId blink = ID(ABILITY, "blink");
    char text[64];
    size_t length;
    PERFORM(APPLY, .subject = ID(EFFECT, "poison"), .target = orc);
    OK(mf_world_tooltip(world, blink, mage, orc, text, sizeof text, &length));
    IS(strcmp(text, "Jumps 10 metres, past 7."), 0);
    OK(mf_world_tooltip(world, ID(TEMPLATE, "orc"), NOBODY, NOBODY, text, sizeof text, &length));
    IS(length, 1);
    FAILS(mf_world_tooltip(world, ID(TAG, "low"), mage, orc, text, sizeof text, &length),
          MF_ERROR_ARGUMENT, "a tag");
    OK(mf_world_despawn(world, orc));
    IS(mf_world_tooltip(world, blink, mage, orc, text, sizeof text, &length), MF_REFUSED_STALE);

    const char *const keys[] = {"title", "slots", "icon", NULL};
    const char *const values[] = {"\"Blink\"", "[1,2]", "",
                                  "{\"title\":\"\\\"Blink\\\"\",\"slots\":[1,2]}"};
    for (size_t i = 0; i < 4; i++) {
        OK(mf_rules_meta(rules, blink, keys[i], text, sizeof text, &length));
        IS(strcmp(text, values[i]), 0);
    }
}

static void actions_from_text(void) {
    MfCompiledAction *smite;
    const char *text = "{ damage = 'source.speed', kind = 'fire', when = 'target.health > 60' }";
    OK(mf_action_compile(world, text, &smite));
    for (int i = 0; i < 3; i++) PERFORM(COMPILED, .compiled = smite, .target = orc, .source = mage);
    IS(value_of(orc, "owner.health"), MF_NUMBER(60));
    IS(mf_world_perform(world, DO(HEAL, .compiled = smite, .target = orc), NULL),
       MF_REFUSED_BAD_OPTION);
    FAILS(mf_world_perform(world, DO(COMPILED, .target = orc), NULL), MF_ERROR_NULL, "compiled");

    OK(mf_world_queue(world, DO(COMPILED, .compiled = smite, .target = mage, .source = orc), NULL));
    OK(mf_action_destroy(smite));
    OK(mf_world_flush(world));
    IS(value_of(mage, "owner.health"), MF_NUMBER(80));

    FAILS(mf_action_compile(world, "{ apply = 'posion' }", &smite), MF_ERROR_RULES, "`poison`");
    FAILS(mf_action_compile(world, "{ damge = 1 }", &smite), MF_ERROR_RULES, "`damage`");
    FAILS(mf_action_compile(world, "{ damage = 1 }\nheal = 1", &smite), MF_ERROR_RULES, "one value");
    HOLDS(smite == NULL);
}

int main(void) {
    void (*const tests[])(void) = {
        writes_damage_and_heals, effects,   tags_and_names, grants_and_charges, a_queued_channel,
        queued_actions,          the_clock, crowds,         rules_in_memory,    tooltips_and_meta,
        actions_from_text,       NULL};
    return run(tests);
}
