// What tools ask: breakdowns, whole entities, the rules' own facts and problems, and where two worlds differ.

#include "check.h"

static char text[8192];
static size_t length;

static void an_attribute_is_explained(void) {
    MfOutcome poisoned = {.size = sizeof poisoned};
    OK(mf_world_perform(world, DO(APPLY, .subject = ID(EFFECT, "poison"), .target = orc), &poisoned));
    MfExplain question = {.size = sizeof question, .attribute = ID(ATTRIBUTE, "speed"), .entity = orc};
    MfExplanation speed = {.size = sizeof speed};
    MfModifierShare share;
    IS(mf_world_explain(world, &question, &speed, NULL, 0, sizeof share, &length), MF_ERROR_SHORT_BUFFER);
    HOLDS(length == 1 && speed.base == MF_NUMBER(10) && speed.current == MF_NUMBER(7) && !speed.has_max);
    OK(mf_world_explain(world, &question, &speed, &share, 1, sizeof share, &length));
    HOLDS(share.effect == ID(EFFECT, "poison") && MF_SAME(share.instance, poisoned.instance));
    HOLDS(share.operation == MF_OPERATION_ADD && share.amount == MF_NUMBER(-3) && !share.beaten);

    question.attribute = ID(ATTRIBUTE, "mana");
    OK(mf_world_explain(world, &question, &speed, NULL, 0, sizeof share, &length));
    HOLDS(speed.has_max && speed.max == MF_NUMBER(100));
    OK(mf_world_despawn(world, orc));
    IS(mf_world_explain(world, &question, &speed, NULL, 0, sizeof share, &length), MF_REFUSED_STALE);
}

static const char *describe(void *json, MfEntity entity) {
    MfEntityInfo info = {.size = sizeof info};
    OK(mf_entity_info(world, entity, &info));
    return info.key == 2 ? json : NULL;
}

static void an_entity_is_inspected(void) {
    static char place[] = "{\"at\": [1.5, -2], \"zone\": \"cave\"}", broken[] = "{";
    PERFORM(APPLY, .subject = ID(EFFECT, "poison"), .target = orc, .count = 2);
    OK(mf_world_add_inspector(world, "place", describe, place));
    OK(mf_entity_inspect(world, orc, text, sizeof text, &length));
    HOLDS(strstr(text, "\"speed\":{\"base\":10,") && strstr(text, "\"stacks\":2"));
    HOLDS(strstr(text, "\"host\":{\"place\":{\"at\":[1.5,-2],\"zone\":\"cave\"}}"));
    OK(mf_entity_inspect(world, mage, text, sizeof text, &length));
    HOLDS(strstr(text, "\"host\":{}"));
    OK(mf_world_add_inspector(world, "place", describe, broken));
    OK(mf_entity_inspect(world, orc, text, sizeof text, &length));
    HOLDS(strstr(text, "\"place\":{\"error\":"));
}

static void the_rules_give_their_facts(void) {
    MfRules *own;
    OK(mf_world_rules(world, &own));
    MfDefinition found = {.size = sizeof found};
    OK(mf_rules_definition(own, ID(ATTRIBUTE, "health"), &found));
    HOLDS(found.lethal && !found.derived && found.default_value == MF_NUMBER(100));
    OK(mf_rules_definition(own, ID(EFFECT, "poison"), &found));
    HOLDS(found.stack_limit == 5 && !found.instant && !found.lethal);
    OK(mf_rules_definition(own, ID(ABILITY, "drain"), &found));
    IS(found.targeting, MF_TARGETING_OTHER);
    FAILS(mf_rules_definition(own, ID(TEMPLATE, "orc"), &found), MF_ERROR_ARGUMENT, "a template");
    OK(mf_rules_destroy(own));

    MfRulesInfo info = {.size = sizeof info};
    OK(mf_rules_parse("schema = 3\nlimits.effect_slots = 9", &own));
    OK(mf_rules_info(own, &info));
    HOLDS(info.schema == 3 && info.effect_slots == 9);
    OK(mf_rules_destroy(own));
}

static void a_document_is_changed_and_checked(void) {
    MfDocument *document;
    MfRules *tuned;
    OK(mf_document_load("rules.toml", &document));
    OK(mf_document_files(document, text, sizeof text, &length));
    IS(strcmp(text, "rules.toml"), 0);
    const char *const keys[] = {"effects", "poison", "modifiers", "0", "attribute"};
    OK(mf_document_set(document, keys, 5, "'sped'"));
    OK(mf_document_check(document, text, sizeof text, &length));
    HOLDS(strstr(text, "\"severity\":\"error\"") && strstr(text, "\"code\":\"unknown\"") && strstr(text, "speed"));
    IS(mf_document_compile(document, &tuned), MF_ERROR_RULES);

    OK(mf_document_set(document, keys, 5, "'mana'"));
    OK(mf_document_check(document, text, sizeof text, &length));
    HOLDS(!strstr(text, "\"severity\":\"error\""));
    OK(mf_document_compile(document, &tuned));
    OK(mf_world_reload_rules(world, tuned, MF_MISFIT_REFUSE));
    PERFORM(APPLY, .subject = ID(EFFECT, "poison"), .target = orc);
    IS(value_of(orc, "owner.mana"), MF_NUMBER(47));
    OK(mf_rules_destroy(tuned));
    OK(mf_document_destroy(document));
}

static void a_formula_is_compiled_once(void) {
    MfFormula *gap;
    MfNumber value;
    FAILS(mf_formula_compile(world, "owner.helth", &gap), MF_ERROR_RULES, "health");
    OK(mf_formula_compile(world, "owner.health - target.health", &gap));
    PERFORM(DAMAGE, .target = orc, .amount = MF_NUMBER(12));
    OK(mf_formula_evaluate(world, gap, mage, orc, &value));
    IS(value, MF_NUMBER(12));
    OK(mf_formula_destroy(gap));
}

static void a_difference_is_located(void) {
    uint64_t before[32], after[32];
    OK(mf_world_hash_sections(world, before, 32, &length));
    OK(mf_world_reseed(world, 99));
    OK(mf_world_hash_sections(world, after, 32, &length));
    HOLDS(length > MF_HASH_REQUESTS);
    for (size_t section = 0; section < length; section++) {
        IS(before[section] != after[section], section == MF_HASH_RANDOM);
    }
}

static void a_save_has_attachments_and_new_handles(void) {
    MfOutcome warded = {.size = sizeof warded};
    OK(mf_world_perform(world, DO(APPLY, .subject = ID(EFFECT, "ward"), .target = orc), &warded));
    uint8_t save[4096], found[8];
    const MfSource map = {"map", (const uint8_t *)"a\0b", 3};
    size_t saved;
    OK(mf_world_save_with(world, MF_ENCODING_BINARY, &map, 1, save, sizeof save, &saved));
    OK(mf_save_attachment(save, saved, "map", found, sizeof found, &length));
    HOLDS(length == 3 && memcmp(found, "a\0b", 3) == 0);
    FAILS(mf_save_attachment(save, saved, "mop", found, sizeof found, &length), MF_ERROR_NAME, "`mop`");

    MfEntity later = spawn("orc", 3), now;
    MfInstance ward;
    OK(mf_world_load(world, save, saved, MF_MISFIT_REFUSE));
    IS(mf_world_loaded_entity(world, later, &now), MF_REFUSED_STALE);
    OK(mf_world_loaded_entity(world, orc, &now));
    OK(mf_world_loaded_instance(world, warded.instance, &ward));
    OK(mf_world_remove_instance(world, now, ward));
}

static void small_questions(void) {
    MfClock clock = {.size = sizeof clock};
    OK(mf_world_queue(world, DO(HEAL, .target = orc), NULL));
    OK(mf_world_clock(world, &clock));
    IS(clock.idle_for, 0);
    MfBool answer;
    OK(mf_entity_can_regenerate(world, mage, ID(ATTRIBUTE, "mana"), &answer));
    IS(answer, 1);
    OK(mf_entity_is_linked(world, mage, &answer));
    IS(answer, 0);
    MfId id;
    OK(mf_world_find_name(world, MF_KIND_TAG, "unheard.of", &id));
    IS(id, 0);
    OK(mf_world_find_name(world, MF_KIND_TAG, "low", &id));
    IS(id, ID(TAG, "low"));
    MfEventKinds kinds;
    OK(mf_world_record_events(world, MF_EVENT_DIED | MF_EVENT_CUE));
    OK(mf_world_recorded_events(world, &kinds));
    IS(kinds, MF_EVENT_DIED | MF_EVENT_CUE);
}

int main(void) {
    void (*const tests[])(void) = {an_attribute_is_explained, an_entity_is_inspected, the_rules_give_their_facts,
                                   a_document_is_changed_and_checked, a_formula_is_compiled_once,
                                   a_difference_is_located, a_save_has_attachments_and_new_handles,
                                   small_questions, NULL};
    return run(tests);
}
