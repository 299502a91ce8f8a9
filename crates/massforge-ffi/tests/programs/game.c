// What a game's own code needs: projectiles, areas with a place, damage numbers, equipment and bars.

#include "check.h"

static size_t count;

static MfEvent only_event(void) {
    MfEvent events[2];
    OK(mf_world_drain_events(world, events, 2, sizeof *events, &count, NULL));
    IS(count, 1);
    return events[0];
}

static MfContext blast;
static MfNumber radius;

static void list_blast(void *user, MfCall *call, MfId area) {
    (void)user, (void)area;
    MfValue shape;
    blast.size = sizeof blast;
    OK(mf_call_context(call, &blast));
    OK(mf_call_measure(call, ID(INPUT, "life"), -1, &radius));
    IS(radius, -1);
    OK(mf_call_measure(call, ID(INPUT, "radius"), 0, &radius));
    OK(mf_call_shape(call, &shape, 1, &count));
    IS(shape.value, radius);
    OK(mf_call_add_members(call, &orc, 1));
}

static void a_payload_outlives_its_caster_and_a_load(void) {
    const MfPoint aim = {1, 2, 3}, fell = {MF_NUMBER(9), 0, 0};
    OK(mf_world_set_areas(world, list_blast, NULL));
    OK(mf_world_record_events(world, MF_EVENT_LAUNCHED | MF_EVENT_DAMAGED));
    OK(mf_world_use(world, SIZED(MfUse, .ability = ID(ABILITY, "hurl"), .caster = mage, .place = aim, .has_place = 1), NULL));
    MfCastStatus cast = {.size = sizeof cast};
    OK(mf_entity_cast(world, mage, &cast));
    HOLDS(cast.has_place && cast.place.z == 3);
    OK(mf_world_advance(world, MF_SECONDS(1), NULL));

    const MfEvent launch = only_event();
    MfValue speed;
    MfPoint place;
    MfBool has_place;
    HOLDS(launch.subject == ID(EFFECT, "fireball") && launch.entity_key == 1 && launch.count == 1);
    OK(mf_world_cue_inputs(world, launch.id, &speed, 1, &count));
    OK(mf_world_event_place(world, launch.id, &place, &has_place));
    HOLDS(speed.value == MF_NUMBER(7) && has_place && place.y == 2);
    OK(mf_world_despawn(world, mage));

    uint8_t save[4096];
    uint64_t number;
    MfPayload fireball, listed, mapped;
    OK(mf_payload_number(launch.payload, &number));
    OK(mf_world_save(world, MF_ENCODING_BINARY, save, sizeof save, &count));
    OK(mf_world_load(world, save, count, MF_MISFIT_REFUSE));
    OK(mf_world_entity_with_key(world, 2, &orc));
    OK(mf_world_payload_numbered(world, number, &fireball));
    OK(mf_world_payloads(world, &listed, 1, &count));
    OK(mf_world_loaded_payload(world, launch.payload, &mapped));
    HOLDS(MF_SAME(fireball, listed) && MF_SAME(fireball, mapped));
    MfPayloadStatus status = {.size = sizeof status};
    OK(mf_world_payload(world, fireball, &status));
    HOLDS(status.remaining == MF_SECONDS(60) && !status.lands && status.place.x == 1);
    OK(mf_world_payload_inputs(world, fireball, &speed, 1, &count));
    IS(speed.value, MF_NUMBER(7));

    OK(mf_world_deliver(world, fireball, NOBODY, &fell, NULL));
    HOLDS(blast.has_place && blast.place.x == MF_NUMBER(9) && radius == MF_NUMBER(4));
    IS(only_event().amount, MF_NUMBER(40));
    OK(mf_world_deliver(world, fireball, NOBODY, NULL, NULL));
    IS(blast.place.x, 1);
    OK(mf_world_release(world, fireball));
    IS(mf_world_deliver(world, fireball, orc, NULL, NULL), MF_REFUSED_STALE);
}

static void the_host_launches_and_shapes_too(void) {
    MfOutcome shot = {.size = sizeof shot};
    MfPayloadStatus status = {.size = sizeof status};
    OK(mf_world_perform(world, DO(LAUNCH, .subject = ID(EFFECT, "arrow"), .source = mage, .lifetime = MF_NUMBER(3)), &shot));
    OK(mf_world_payload(world, shot.payload, &status));
    IS(status.remaining, MF_SECONDS(3));

    OK(mf_world_set_auto_landing(world, 1));
    PERFORM(LAUNCH, .subject = ID(EFFECT, "arrow"), .source = mage, .target = orc, .flight = MF_NUMBER(2));
    OK(mf_world_advance(world, MF_SECONDS(1), NULL));
    IS(value_of(orc, "owner.health"), MF_NUMBER(100));
    OK(mf_world_advance(world, MF_SECONDS(5), NULL));
    IS(value_of(orc, "owner.health"), MF_NUMBER(60));

    const MfValue shape = {.id = ID(INPUT, "radius"), .value = 5};
    OK(mf_world_set_areas(world, list_blast, NULL));
    PERFORM(HEAL, .area = ID(AREA, "blast"), .shape = &shape, .shape_count = 1, .place = {0, 8, 0}, .has_place = 1);
    HOLDS(radius == 5 && blast.place.y == 8);
    IS(mf_world_perform(world, DO(HEAL, .target = orc, .flight = 1), NULL), MF_REFUSED_BAD_OPTION);
}

static void a_killing_blow_has_its_labels_and_keys(void) {
    const MfId melee = ID(LABEL, "melee");
    MfId labels[2];
    MfEvent hits[2];
    OK(mf_world_record_events(world, MF_EVENT_DAMAGED));
    PERFORM(DAMAGE, .target = orc, .amount = MF_NUMBER(1));
    PERFORM(APPLY, .subject = ID(EFFECT, "keen"), .target = mage);
    PERFORM(DAMAGE, .target = orc, .source = mage, .amount = MF_NUMBER(120), .labels = &melee, .label_count = 1);
    OK(mf_world_flush(world));
    OK(mf_world_drain_events(world, hits, 2, sizeof *hits, &count, NULL));
    HOLDS(hits[1].entity_key == 2 && hits[1].other_key == 1 && hits[1].excess == MF_NUMBER(21) && hits[1].count == 2);
    OK(mf_world_event_labels(world, hits[1].id, labels, 2, &count));
    HOLDS(labels[0] == melee && labels[1] == ID(LABEL, "critical"));
    OK(mf_world_event_labels(world, hits[0].id, labels, 2, &count));
    IS(count, 0);
    OK(mf_world_drain_events(world, NULL, 0, sizeof *hits, &count, NULL));
    IS(mf_world_event_labels(world, hits[1].id, labels, 2, &count), MF_REFUSED_STALE);
}

static void gear_is_swapped_in_one_operation(void) {
    const MfValue old_roll = {ID(INPUT, "life"), 0, MF_NUMBER(100)}, new_roll = {old_roll.id, 0, MF_NUMBER(120)};
    PERFORM(APPLY, .subject = ID(EFFECT, "bleed"), .target = mage);
    PERFORM(APPLY, .subject = ID(EFFECT, "ring"), .target = mage, .item = 7, .inputs = &old_roll, .input_count = 1);
    PERFORM(HEAL, .target = mage, .amount = MF_NUMBER(100));
    MfAction swap[] = {*DO(REMOVE_ITEM, .item = 7),
                       *DO(APPLY, .subject = ID(EFFECT, "ring"), .item = 8, .inputs = &new_roll, .input_count = 1)};
    PERFORM(TOGETHER, .target = mage, .parts = swap, .part_count = 2);
    IS(value_of(mage, "owner.health"), MF_NUMBER(200));
    IS(value_of(mage, "owner.max_health"), MF_NUMBER(220));

    OK(mf_world_advance(world, MF_SECONDS(1), NULL));
    PERFORM(APPLY, .subject = ID(EFFECT, "bleed"), .target = mage);
    MfEffectStatus buffs[2];
    MfId labels[2];
    MfValue inputs[1];
    MfList buff_list = MF_LIST(buffs), label_list = MF_LIST(labels), input_list = MF_LIST(inputs);
    OK(mf_entity_buff_bar(world, mage, 0, &buff_list, &label_list, &input_list));
    HOLDS(buffs[0].next_drop.remaining == MF_SECONDS(3) && buffs[0].duration.remaining == MF_SECONDS(4));
    HOLDS(buffs[1].item == 8 && buffs[1].next_drop.total == MF_NEVER && buffs[1].labels.start == 1);
    HOLDS(labels[1] == ID(LABEL, "gear.finger") && inputs[buffs[1].inputs.start].value == MF_NUMBER(120));
    OK(mf_entity_buff_bar(world, mage, ID(LABEL, "gear"), &buff_list, NULL, NULL));
    HOLDS(buff_list.count == 1 && buffs[0].item == 8);

    swap[0] = *DO(TOGETHER, .parts = swap, .part_count = 1);
    IS(mf_world_perform(world, swap, NULL), MF_REFUSED_BAD_OPTION);
    IS(mf_world_perform(world, DO(HEAL, .target = mage, .parts = swap, .part_count = 1), NULL), MF_REFUSED_BAD_OPTION);
    FAILS(mf_world_perform(world, DO(REMOVE_ITEM, .target = mage), NULL), MF_ERROR_ARGUMENT, "`item`");
}

static void an_action_bar_is_one_query(void) {
    MfButton buttons[2];
    MfCost costs[1];
    MfBlocker blockers[4];
    MfList button_list = MF_LIST(buttons), cost_list = MF_LIST(costs), blocker_list = MF_LIST(blockers);
    OK(mf_world_use(world, SIZED(MfUse, .ability = ID(ABILITY, "hurl"), .caster = mage), NULL));
    OK(mf_world_advance(world, MF_SECONDS(3), NULL));
    PERFORM(ADD_TAG, .subject = ID(TAG, "silenced"), .target = mage);
    OK(mf_entity_action_bar(world, mage, NOBODY, &button_list, &cost_list, &blocker_list));
    HOLDS(buttons[0].wait.total == MF_SECONDS(8) && buttons[0].costs.count == 1 && buttons[0].blockers.count == 3);
    HOLDS(costs[0].amount == MF_NUMBER(30) && costs[0].available == MF_NUMBER(20));
    HOLDS(blockers[0].kind == MF_BLOCKER_BLOCKED_BY && blockers[0].subject == ID(TAG, "silenced"));
    HOLDS(buttons[1].needs_target && buttons[1].blockers.count == 0);

    PERFORM(DAMAGE, .target = orc, .amount = MF_NUMBER(95));
    OK(mf_entity_action_bar(world, mage, orc, &button_list, NULL, &blocker_list));
    const char *const names[] = {"silenced", "cooldown", "mana", "target.health > 10"};
    for (size_t i = 0; i < 4; i++) {
        char name[32];
        OK(mf_world_blocker_name(world, blockers[i], name, sizeof name, &count));
        IS(strcmp(name, names[i]), 0);
    }
    button_list.capacity = 1;
    blocker_list.count = 0;
    IS(mf_entity_action_bar(world, mage, orc, &button_list, NULL, &blocker_list), MF_ERROR_SHORT_BUFFER);
    HOLDS(button_list.count == 2 && blocker_list.count == 4);
    OK(mf_world_button(world, SIZED(MfUse, .ability = ID(ABILITY, "hurl"), .caster = orc), &button_list, NULL, &blocker_list));
    IS(blockers[0].kind, MF_BLOCKER_NOT_GRANTED);
}

static void tuning_reaches_the_living(void) {
    MfDocument *document;
    MfRules *tuned;
    const char *const keys[] = {"templates", "mage", "attributes", "power"};
    OK(mf_document_load("game.toml", &document));
    OK(mf_document_set(document, keys, 4, "55"));
    OK(mf_document_compile(document, &tuned));
    PERFORM(DAMAGE, .target = mage, .amount = MF_NUMBER(10));
    OK(mf_world_retune(world, tuned, MF_MISFIT_REFUSE));
    MfNumber power;
    OK(mf_entity_attribute(world, mage, ID(ATTRIBUTE, "power"), &power));
    HOLDS(power == MF_NUMBER(55) && value_of(mage, "owner.health") == MF_NUMBER(90));
    OK(mf_rules_destroy(tuned));
    OK(mf_document_destroy(document));
}

// Some are left each time, and more keep coming, for longer than the engine keeps what was read.
static void a_slow_reader_loses_nothing(void) {
    const MfId labels[] = {ID(LABEL, "melee"), ID(LABEL, "spell")};
    MfId label;
    MfEvent events[7];
    MfNumber sent = 0, read = 0;
    OK(mf_world_record_events(world, MF_EVENT_DAMAGED));
    MfAction hit = *DO(DAMAGE, .target = orc, .label_count = 1);
    while (sent < 13000) {
        while (sent < read + 12) {
            hit.amount = ++sent;
            hit.labels = &labels[sent / 5 % 2];
            OK(mf_world_perform(world, &hit, NULL));
        }
        OK(mf_world_drain_events(world, events, 7, sizeof *events, &count, NULL));
        for (size_t i = 0; i < 7; i++) {
            IS(events[i].amount, ++read);
            OK(mf_world_event_labels(world, events[i].id, &label, 1, &count));
            IS(label, labels[read / 5 % 2]);
        }
    }
}

int main(void) {
    void (*const tests[])(void) = {a_payload_outlives_its_caster_and_a_load, the_host_launches_and_shapes_too,
                                   a_killing_blow_has_its_labels_and_keys, gear_is_swapped_in_one_operation,
                                   an_action_bar_is_one_query, tuning_reaches_the_living,
                                   a_slow_reader_loses_nothing, NULL};
    return run_under("game.toml", tests);
}
