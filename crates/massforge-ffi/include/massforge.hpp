// Owners and shorthands for massforge.h, in C++17. It needs neither exceptions nor RTTI.
//
// An owner converts to its C pointer, so every C function takes it: mf_world_flush(world).

#ifndef MASSFORGE_HPP
#define MASSFORGE_HPP

#include <cstdio>
#include <cstdlib>
#include <memory>
#include <stdexcept>
#include <string>
#include <utility>
#include <vector>

#include "massforge.h"

inline bool operator==(MfEntity a, MfEntity b) { return MF_SAME(a, b); }
inline bool operator!=(MfEntity a, MfEntity b) { return !(a == b); }

namespace mf {

// What `must` and `Result::value` throw.
class Error : public std::runtime_error {
public:
    Error(MfStatus code, const std::string &message) : std::runtime_error(message), status(code) {}
    MfStatus status;
};

// Throws, or where exceptions are off, prints and aborts.
[[noreturn]] inline void fail(MfStatus status, const std::string &message) {
#if defined(__cpp_exceptions) || defined(_CPPUNWIND)
    throw Error(status, message);
#else
    std::fprintf(stderr, "massforge: %s (status %d)\n", message.c_str(), static_cast<int>(status));
    std::abort();
#endif
}

// For a call that the program cannot go on without.
inline void must(MfStatus status) {
    if (status != MF_OK) fail(status, mf_last_error());
}

// A value, or the status and message of the call that failed to give it.
template <class T> class [[nodiscard]] Result {
public:
    Result(MfStatus status, T value)
        : status_(status), message_(status == MF_OK ? "" : mf_last_error()), value_(std::move(value)) {}

    explicit operator bool() const { return status_ == MF_OK; }
    MfStatus status() const { return status_; }
    const std::string &message() const { return message_; }

    T &value() & {
        require();
        return value_;
    }
    const T &value() const & {
        require();
        return value_;
    }
    T value() && { return std::move(value()); }

private:
    void require() const {
        if (status_ != MF_OK) fail(status_, message_);
    }

    MfStatus status_;
    std::string message_;
    T value_;
};

// A zeroed struct whose `size` is set.
template <class T> T sized() {
    T value{};
    value.size = sizeof(T);
    return value;
}

// The result of a C function whose last parameter is its output.
template <class T, class Function, class... Arguments>
Result<T> fetch(Function function, Arguments &&...arguments) {
    T value{};
    const MfStatus status = function(arguments..., &value);
    return {status, value};
}

// The same, for an output that begins with its size.
template <class T, class Function, class... Arguments>
Result<T> fetch_sized(Function function, Arguments &&...arguments) {
    T value = sized<T>();
    const MfStatus status = function(arguments..., &value);
    return {status, value};
}

// The result of a C function whose last parameters are a buffer, its capacity and the count.
template <class T, class Function, class... Arguments>
Result<std::vector<T>> fetch_list(Function function, Arguments &&...arguments) {
    std::vector<T> list;
    size_t count = 0;
    MfStatus status;
    do {
        list.resize(count);
        status = function(arguments..., list.data(), list.size(), &count);
    } while (status == MF_ERROR_SHORT_BUFFER);
    list.resize(status == MF_OK ? count : 0);
    return {status, std::move(list)};
}

// The same, for a function that writes a string.
template <class Function, class... Arguments>
Result<std::string> fetch_text(Function function, Arguments &&...arguments) {
    const auto text = fetch_list<char>(function, arguments...);
    return {text.status(), text ? text.value().data() : ""};
}

using Bytes = std::vector<uint8_t>;

inline MfAction action(MfVerb verb, MfId subject, MfEntity target, MfNumber amount = 0) {
    auto made = sized<MfAction>();
    made.verb = verb;
    made.subject = subject;
    made.target = target;
    made.amount = amount;
    return made;
}

// The sole owner of one of the library's objects.
template <class Self, class T, MfStatus (*Destroy)(T *)> class Owner {
public:
    operator T *() { return object_.get(); }
    operator const T *() const { return object_.get(); }

protected:
    template <class Function, class... Arguments>
    static Result<Self> make(Function function, Arguments &&...arguments) {
        T *object = nullptr;
        const MfStatus status = function(arguments..., &object);
        Self made;
        made.object_.reset(object);
        return {status, std::move(made)};
    }

private:
    struct Deleter {
        void operator()(T *object) const { Destroy(object); }
    };
    std::unique_ptr<T, Deleter> object_;
};

class Document : public Owner<Document, MfDocument, mf_document_destroy> {
public:
    static Result<Document> load(const char *path) { return make(mf_document_load, path); }
};

class Rules : public Owner<Rules, MfRules, mf_rules_destroy> {
public:
    static Result<Rules> load(const char *path) { return make(mf_rules_load, path); }
    static Result<Rules> parse(const char *toml) { return make(mf_rules_parse, toml); }
    static Result<Rules> compile(const Document &document) { return make(mf_document_compile, document); }

    Result<MfId> find(MfKind kind, const char *name) const {
        return fetch<MfId>(mf_rules_find, *this, kind, name);
    }
    Result<std::string> meta(MfId id, const char *key = nullptr) const {
        return fetch_text(mf_rules_meta, *this, id, key);
    }
};

class Checkpoint : public Owner<Checkpoint, MfCheckpoint, mf_checkpoint_destroy> {
public:
    static Result<Checkpoint> of(const MfWorld *world) { return make(mf_checkpoint_create, world); }
};

class CompiledAction : public Owner<CompiledAction, MfCompiledAction, mf_action_destroy> {
public:
    static Result<CompiledAction> compile(MfWorld *world, const char *text) {
        return make(mf_action_compile, world, text);
    }

    // The action to perform or queue, which is valid while this lives.
    MfAction on(MfEntity target, MfEntity source = {}) const {
        auto made = action(MF_DO_COMPILED, 0, target);
        made.source = source;
        made.compiled = *this;
        return made;
    }
};

class Formula : public Owner<Formula, MfFormula, mf_formula_destroy> {
public:
    static Result<Formula> compile(MfWorld *world, const char *text) {
        return make(mf_formula_compile, world, text);
    }
};

class Server : public Owner<Server, MfServer, mf_server_destroy> {
public:
    static Result<Server> create(const MfServerOptions &options = sized<MfServerOptions>()) {
        return make(mf_server_create, &options);
    }
};

class World : public Owner<World, MfWorld, mf_world_destroy> {
public:
    static Result<World> create(const Rules &rules, uint64_t seed = 0) {
        return make(mf_world_create, rules, seed);
    }
    static Result<World> replica(const Rules &rules) { return make(mf_replica_create, rules); }
    static Result<World> replay(const Bytes &recording, const MfRules *rules = nullptr) {
        return make(mf_replay_create, recording.data(), recording.size(), rules);
    }

    Result<MfEntity> spawn(MfId template_id, MfKey key = 0) {
        auto request = sized<MfSpawn>();
        request.template_id = template_id;
        request.key = key;
        return fetch<MfEntity>(mf_world_spawn, *this, &request);
    }
    Result<MfOutcome> perform(const MfAction &what) {
        return fetch_sized<MfOutcome>(mf_world_perform, *this, &what);
    }
    Result<MfLifecycle> use(MfId ability, MfEntity caster, MfEntity target = {}) {
        auto usage = sized<MfUse>();
        usage.ability = ability;
        usage.caster = caster;
        usage.target = target;
        return fetch<MfLifecycle>(mf_world_use, *this, &usage);
    }
    Result<MfProgress> advance(MfTime delta) {
        return fetch_sized<MfProgress>(mf_world_advance, *this, delta);
    }

    // Shows every buffered event to `visit`, which may call the world.
    template <class Visit> [[nodiscard]] MfStatus drain_events(Visit &&visit) {
        constexpr size_t capacity = 32;
        MfEvent events[capacity];
        for (size_t count = 0, left = 1; left > 0;) {
            const MfStatus status =
                mf_world_drain_events(*this, events, capacity, sizeof(MfEvent), &count, &left);
            if (status != MF_OK) return status;
            for (size_t i = 0; i < count; ++i) visit(events[i]);
        }
        return MF_OK;
    }

    Result<MfEntity> entity_with_key(MfKey key) const {
        return fetch<MfEntity>(mf_world_entity_with_key, *this, key);
    }
    Result<MfEntityInfo> info(MfEntity entity) const {
        return fetch_sized<MfEntityInfo>(mf_entity_info, *this, entity);
    }
    Result<MfNumber> attribute(MfEntity entity, MfId id) const {
        return fetch<MfNumber>(mf_entity_attribute, *this, entity, id);
    }
    Result<std::vector<MfEffectStatus>> effects(MfEntity entity) const {
        return fetch_list<MfEffectStatus>([&](MfEffectStatus *list, size_t capacity, size_t *count) {
            return mf_entity_effects(*this, entity, list, capacity, sizeof *list, count);
        });
    }
    Result<std::vector<MfEntity>> summons(MfEntity entity) const {
        return fetch_list<MfEntity>(mf_entity_summons, *this, entity);
    }
    Result<MfNumber> var(MfEntity entity, MfInstance instance, const char *name) const {
        return fetch<MfNumber>(mf_entity_var, *this, entity, instance, name);
    }
    Result<MfNumber> clock_rate(MfEntity entity, MfId clock) const {
        return fetch<MfNumber>(mf_entity_clock_rate, *this, entity, clock);
    }
    Result<std::string> tooltip(MfId id, MfEntity owner = {}, MfEntity target = {}) const {
        return fetch_text(mf_world_tooltip, *this, id, owner, target);
    }
    Result<Bytes> save(MfEncoding encoding = MF_ENCODING_BINARY) const {
        return fetch_list<uint8_t>(mf_world_save, *this, encoding);
    }
    [[nodiscard]] MfStatus load(const Bytes &bytes, MfOnMisfit on_misfit = MF_MISFIT_REFUSE) {
        return mf_world_load(*this, bytes.data(), bytes.size(), on_misfit);
    }
    Result<Bytes> recorded() const { return fetch_list<uint8_t>(mf_world_recorded, *this); }
    Result<std::string> inspect(MfEntity entity) const { return fetch_text(mf_entity_inspect, *this, entity); }
    Result<uint64_t> hash() const { return fetch<uint64_t>(mf_world_hash, *this); }
};

} // namespace mf

#endif
