// The C++ owners keep their messages, own what they hold, and are safe once moved from.

#include <cassert>
#include <thread>

#include "massforge.hpp"

// Calls that overlap are refused whole, and each thread keeps its own message.
static void contend(mf::World &world, MfEntity orc) {
    auto heal = [&] {
        for (int done = 0; done < 1000; std::this_thread::yield()) {
            const auto healed = world.perform(mf::action(MF_DO_HEAL, 0, orc, MF_ONE / 1000));
            assert(healed || healed.status() == MF_ERROR_IN_USE);
            done += healed.status() == MF_OK;
        }
        assert(mf_world_advance(nullptr, 0, nullptr) == MF_ERROR_NULL);
    };
    assert(mf_abi_check(0) == MF_ERROR_VERSION);
    std::thread first(heal), second(heal);
    first.join();
    second.join();
    assert(std::string(mf_last_error()).find("ABI") != std::string::npos);
}

static void read_mechanics() {
    const auto rules = mf::Rules::load("mechanics.toml").value();
    auto world = mf::World::create(rules).value();
    const MfEntity mage = world.spawn(rules.find(MF_KIND_TEMPLATE, "mage").value()).value();
    const auto call = mf::CompiledAction::compile(world, "{ summon = 'totem', count = 3 }").value();
    assert(world.perform(call.on(mage, mage)) && world.summons(mage).value().size() == 3);
    const MfId smoulder = rules.find(MF_KIND_EFFECT, "smoulder").value();
    const MfInstance fire = world.perform(mf::action(MF_DO_APPLY, smoulder, mage)).value().instance;
    assert(world.var(mage, fire, "bank").value() == MF_NUMBER(3));
    assert(world.clock_rate(mage, rules.find(MF_KIND_CLOCK, "hasted").value()).value() == MF_ONE);
}

static void replay_and_replicate() {
    const auto rules = mf::Rules::compile(mf::Document::load("game.toml").value()).value();
    auto world = mf::World::create(rules).value();
    const auto recorder = mf::sized<MfRecorder>();
    mf::must(mf_world_start_recording(world, &recorder));
    const MfEntity mage = world.spawn(rules.find(MF_KIND_TEMPLATE, "mage").value(), 1).value();
    const auto power = mf::Formula::compile(world, "owner.power").value();
    assert(mf::fetch<MfNumber>(mf_formula_evaluate, world, power, mage, mage).value() == MF_NUMBER(40));

    auto replay = mf::World::replay(world.recorded().value()).value();
    mf::must(mf_replay_play(replay, MF_NEVER, nullptr));
    assert(replay.hash().value() == world.hash().value());

    auto server = mf::Server::create().value();
    auto replica = mf::World::replica(rules).value();
    mf::must(mf_server_connect(server, 1));
    mf::must(mf_server_set_owner(server, world, mage, 1));
    uint8_t packet[512];
    const size_t length = mf::fetch<size_t>(mf_server_send, server, world, 1u, packet, sizeof packet).value();
    mf::must(mf_replica_receive(replica, packet, length));
    assert(replica.inspect(replica.entity_with_key(1).value()).value().find("\"mage\"") != std::string::npos);
}

int main() {
    replay_and_replicate();
    read_mechanics();
    const auto broken = mf::Rules::parse("[templates.orc]\ntagz = []");
    mf::must(mf_abi_check(MF_ABI_VERSION));
    assert(mf_world_flush(nullptr) == MF_ERROR_NULL);
    assert(!broken && broken.message().find("tagz") != std::string::npos);
    try {
        broken.value();
        return 1;
    } catch (const mf::Error &error) {
        assert(error.status == MF_ERROR_RULES && broken.message() == error.what());
    }

    auto rules = mf::Rules::load("rules.toml").value();
    const MfId health = rules.find(MF_KIND_ATTRIBUTE, "health").value();
    auto world = mf::World::create(rules).value();
    const MfEntity orc = world.spawn(rules.find(MF_KIND_TEMPLATE, "orc").value()).value();
    const MfId poison = rules.find(MF_KIND_EFFECT, "poison").value();
    const MfId blink = rules.find(MF_KIND_ABILITY, "blink").value();
    assert(rules.meta(blink, "slots").value() == "[1,2]" && rules.meta(poison).value().empty());
    assert(world.tooltip(blink, orc).value() == "Jumps 10 metres, past 10.");
    assert(world.tooltip(0).message().find("ability or template") != std::string::npos);
    rules = {};

    mf::must(mf_world_record_events(world, MF_EVENT_DAMAGED));
    for (int i = 0; i < 70; ++i) world.perform(mf::action(MF_DO_DAMAGE, 0, orc, MF_ONE)).value();
    int hits = 0;
    mf::must(world.drain_events([&](const MfEvent &hit) { hits += hit.entity == orc; }));
    assert(hits == 70 && world.attribute(orc, health).value() == MF_NUMBER(30));
    assert(mf::fetch_list<MfEntity>(mf_world_entities, world).value() == std::vector{orc});

    contend(world, orc);
    assert(world.attribute(orc, health).value() == MF_NUMBER(32));
    assert(world.effects(orc).value().empty());
    world.perform(mf::action(MF_DO_APPLY, poison, orc)).value();
    assert(world.effects(orc).value().at(0).effect == poison);

    const auto cure = mf::CompiledAction::compile(world, "{ dispel = 'debuff' }").value();
    assert(world.perform(cure.on(orc)) && world.effects(orc).value().empty());

    const mf::World moved = std::move(world);
    const auto left = moved.attribute(orc, health);
    assert(left && left.message().empty() && left.value() == MF_NUMBER(32));
    assert(moved.info(orc) && world.info(orc).status() == MF_ERROR_NULL);
    assert(world.save().status() == MF_ERROR_NULL);
}
