// A server and its client, joined by nothing but bytes.

#include "check.h"

enum { CLIENT = 7 };

static MfServer *server;
static MfWorld *replica;
static MfEntity own, foe;
static MfEvent events[64];
static size_t count;
static MfUseCheck check;

static void exchange(int frames) {
    uint8_t packet[MF_CLIENT_PACKET_SIZE];
    size_t length;
    while (frames--) {
        OK(mf_replica_send(replica, packet, sizeof packet, &length));
        OK(mf_server_receive(server, CLIENT, packet, length));
        OK(mf_world_advance(world, MF_FRAME(20), NULL));
        OK(mf_server_update(server, world, MF_FRAME(20), check, NULL));
        OK(mf_server_send(server, world, CLIENT, packet, sizeof packet, &length));
        OK(mf_replica_advance(replica, MF_FRAME(20)));
        OK(mf_replica_receive(replica, packet, length));
    }
}

static void drain(void) { OK(mf_world_drain_events(replica, events, 64, sizeof *events, &count, NULL)); }

static const MfEvent *drained(MfEventKinds kind) {
    for (size_t i = 0; i < count; i++) {
        if (events[i].kind == kind) return &events[i];
    }
    fprintf(stderr, "no event is of kind %llx\n", (unsigned long long)kind);
    exit(EXIT_FAILURE);
}

static MfNumber seen(MfEntity entity, const char *attribute) {
    MfNumber value;
    OK(mf_entity_attribute(replica, entity, ID(ATTRIBUTE, attribute), &value));
    return value;
}

static void join(void) {
    size_t left;
    check = NULL;
    OK(mf_server_create(SIZED(MfServerOptions, .withheld_events = MF_EVENT_HEALED), &server));
    OK(mf_replica_create(rules, &replica));
    OK(mf_server_connect(server, CLIENT));
    OK(mf_server_set_owner(server, world, mage, CLIENT));
    OK(mf_server_set_interest(server, world, CLIENT, &orc, 1));
    exchange(4);
    OK(mf_world_drain_events(replica, events, 1, sizeof *events, &count, &left));
    HOLDS(events[0].kind == MF_EVENT_ENTERED && events[0].entity_key != 0 && left == 1);
    drain();
    OK(mf_world_entity_with_key(replica, 1, &own));
    OK(mf_world_entity_with_key(replica, 2, &foe));
}

static void part(void) {
    OK(mf_server_disconnect(server, world, CLIENT));
    OK(mf_server_destroy(server));
    OK(mf_world_destroy(replica));
}

static void a_replica_follows_what_it_may_see(void) {
    const MfId melee = ID(LABEL, "melee");
    MfId label;
    join();
    PERFORM(SET, .subject = ID(ATTRIBUTE, "power"), .target = orc, .amount = MF_NUMBER(77));
    PERFORM(DAMAGE, .target = orc, .source = mage, .amount = MF_NUMBER(30), .labels = &melee, .label_count = 1);
    PERFORM(HEAL, .target = orc, .amount = MF_NUMBER(1));
    exchange(2);
    HOLDS(seen(foe, "health") == MF_NUMBER(71) && seen(own, "power") == MF_NUMBER(40) && seen(foe, "power") == MF_NUMBER(10));
    drain();
    for (size_t i = 0; i < count; i++) HOLDS(events[i].kind != MF_EVENT_HEALED);
    const MfEvent *hit = drained(MF_EVENT_DAMAGED);
    HOLDS(hit->amount == MF_NUMBER(30) && hit->entity_key == 2 && hit->other_key == 1 && !hit->predicted);
    OK(mf_world_event_labels(replica, hit->id, &label, 1, &count));
    HOLDS(count == 1 && label == melee);

    PERFORM(SET, .subject = ID(ATTRIBUTE, "mana"), .target = orc, .amount = MF_NUMBER(5));
    exchange(2);
    IS(seen(foe, "mana"), MF_NUMBER(50));
    OK(mf_server_set_client_team(server, world, CLIENT, 3));
    OK(mf_server_set_entity_team(server, world, orc, 3));
    OK(mf_server_set_priority(server, CLIENT, orc, 9));
    exchange(3);
    IS(seen(foe, "mana"), MF_NUMBER(5));

    MfNetId id, same_id;
    MfEntity found;
    MfBool answer;
    MfTime round_trip;
    OK(mf_entity_net_id(world, orc, &id));
    OK(mf_entity_net_id(replica, foe, &same_id));
    OK(mf_replica_entity(replica, id, &found));
    OK(mf_replica_timing(replica, NULL, &round_trip));
    OK(mf_server_is_acknowledged(server, CLIENT, orc, &answer));
    HOLDS(id == same_id && MF_SAME(found, foe) && round_trip >= 0 && answer);
    OK(mf_replica_owns(replica, foe, &answer));
    IS(answer, 0);
    MfVisibility audience;
    OK(mf_replica_audience(replica, foe, &audience));
    IS(audience, MF_VISIBILITY_TEAM);

    OK(mf_server_set_interest(server, world, CLIENT, NULL, 0));
    exchange(2);
    drain();
    IS(drained(MF_EVENT_LEFT)->entity_key, 2);
    part();
}

static MfBool in_range;

static MfBool strengthen(void *user, const MfWorld *lent, MfClientId client, MfUse *usage) {
    static MfValue force;
    (void)user;
    IS(client, CLIENT);
    force.id = ID(INPUT, "force");
    OK(mf_entity_attribute(lent, usage->caster, ID(ATTRIBUTE, "power"), &force.value));
    usage->inputs = &force;
    usage->input_count = 1;
    return in_range;
}

static void a_use_is_predicted_and_then_answered(void) {
    const MfId stab = ID(ABILITY, "stab");
    uint64_t request;
    join();
    check = strengthen;
    IS(mf_replica_use(replica, ID(ABILITY, "hurl"), own, NOBODY, NULL), MF_REFUSED_NOT_OPEN);
    IS(mf_replica_use(replica, stab, foe, own, NULL), MF_REFUSED_NOT_OWNED);
    OK(mf_replica_use(replica, stab, own, foe, &request));
    IS(mf_replica_use(replica, stab, own, foe, NULL), MF_REFUSED_COOLDOWN);
    exchange(3);
    drain();
    HOLDS(drained(MF_EVENT_ACTIVATED)->predicted && drained(MF_EVENT_REJECTED)->request == request);
    IS(drained(MF_EVENT_REJECTED)->reason, MF_REFUSED_DENIED);

    in_range = 1;
    OK(mf_replica_use(replica, stab, own, foe, &request));
    exchange(3);
    drain();
    IS(drained(MF_EVENT_CONFIRMED)->request, request);
    IS(seen(foe, "health"), MF_NUMBER(60));
    IS(mf_replica_cancel(replica, own, NULL), MF_REFUSED_STALE);
    part();
}

static void mistakes_and_bad_packets_change_nothing(void) {
    uint8_t packet[512];
    size_t length;
    join();
    OK(mf_server_send(server, world, CLIENT, packet, sizeof packet, &length));
    FAILS(mf_replica_receive(replica, packet, length - 1), MF_REFUSED_PACKET_DAMAGED, "damaged");
    IS(mf_server_receive(server, CLIENT, packet, length), MF_REFUSED_PACKET_DAMAGED);
    IS(mf_server_receive(server, CLIENT + 1, packet, length), MF_REFUSED_PACKET_UNKNOWN_CLIENT);
    FAILS(mf_server_send(server, world, CLIENT, packet, 10, &length), MF_ERROR_ARGUMENT, "budget");
    FAILS(mf_server_connect(server, CLIENT), MF_ERROR_ARGUMENT, "already");
    FAILS(mf_server_connect(server, 0), MF_ERROR_ARGUMENT, "zero");
    FAILS(mf_world_despawn(replica, own), MF_ERROR_ARGUMENT, "replica");
    FAILS(mf_replica_advance(world, 1), MF_ERROR_ARGUMENT, "not a replica");
    exchange(1);
    IS(seen(own, "health"), MF_NUMBER(100));
    part();
}

static void both_ends_reload(void) {
    MfDocument *document;
    MfRules *tuned;
    const char *const keys[] = {"templates", "mage", "attributes", "power"};
    join();
    OK(mf_document_load("game.toml", &document));
    OK(mf_document_set(document, keys, 4, "55"));
    OK(mf_document_compile(document, &tuned));
    OK(mf_replica_reload_rules(replica, tuned));
    OK(mf_world_retune(world, tuned, MF_MISFIT_REFUSE));
    uint8_t packet[512];
    size_t length;
    OK(mf_server_send(server, world, CLIENT, packet, sizeof packet, &length));
    OK(mf_replica_receive(replica, packet, length));
    exchange(2);
    drain();
    drained(MF_EVENT_RELOADED);
    OK(mf_world_entity_with_key(replica, 1, &own));
    IS(seen(own, "power"), MF_NUMBER(55));
    OK(mf_rules_destroy(tuned));
    OK(mf_document_destroy(document));
    part();
}

int main(void) {
    void (*const tests[])(void) = {a_replica_follows_what_it_may_see, a_use_is_predicted_and_then_answered,
                                   mistakes_and_bad_packets_change_nothing, both_ends_reload, NULL};
    return run_under("game.toml", tests);
}
