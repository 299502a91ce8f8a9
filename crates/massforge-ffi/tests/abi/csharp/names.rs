//! What C# calls each of the header's types and constants.

/// A group of constants that C# has as an enum.
pub struct Enum {
    pub prefix: &'static str,
    /// The header's type for them, if they have one of their own.
    pub typedef: &'static str,
    pub name: &'static str,
    pub base: &'static str,
    pub doc: &'static str,
}

macro_rules! enums {
    ($($prefix:literal $typedef:literal $name:ident: $base:ident, $doc:literal;)*) => {
        pub const ENUMS: &[Enum] = &[$(Enum {
            prefix: $prefix,
            typedef: $typedef,
            name: stringify!($name),
            base: stringify!($base),
            doc: $doc,
        }),*];
    };
}

enums! {
    "MF_ERROR_" "" ErrorCode: int, "Why a call failed.";
    "MF_REFUSED_" "" Refusal: int, "Why the game said no.";
    "MF_CANCELLED_" "" CancelReason: int, "Why a use or a request was cut short.";
    "MF_REMOVED_" "" RemovalReason: int, "Why an instance ended before its time.";
    "MF_WARNING_" "" Warning: int, "Something that the rules cannot have meant.";
    "MF_EVENT_" "MfEventKinds" EventKinds: ulong, "One kind of event, or several joined with `|`.";
    "MF_KIND_" "MfKind" IdKind: uint, "What an ID stands for.";
    "MF_DO_" "MfVerb" Verb: uint, "What an action does.";
    "MF_TICKET_" "MfTicketState" TicketState: uint, "Where a queued request stands.";
    "MF_PHASE_" "MfPhase" CastPhase: uint, "The part of a use that is running.";
    "MF_ENCODING_" "MfEncoding" SaveEncoding: uint, "How a save is written. Reading takes either.";
    "MF_MISFIT_" "MfOnMisfit" OnMisfit: uint, "What to do with saved state that the rules have no place for.";
    "MF_SAVE_" "MfSaveKind" SaveKind: uint, "What a save holds.";
    "MF_GROUP_" "MfAttributeGroup" AttributeGroup: uint, "How snapshots and inspection arrange an attribute.";
    "MF_TARGETING_" "MfTargeting" Targeting: uint, "Whom an ability can be used on.";
    "MF_OPERATION_" "MfOperation" Operation: uint, "How a modifier shapes a value.";
    "MF_BLOCKER_" "MfBlockerKind" BlockerKind: uint, "What keeps an ability from being used.";
    "MF_ENDING_" "MfEnding" Ending: uint, "How a recording ends.";
    "MF_VISIBILITY_" "MfVisibility" Visibility: uint, "A circle of clients around an entity.";
    "MF_HASH_" "" HashSection: uint, "A part of the state that has a hash of its own.";
}

/// The structs whose names, less `Mf`, would be unclear or clash with those of .NET or Unity.
const RENAMED: &[(&str, &str)] = &[
    ("MfButton", "AbilityButton"),
    ("MfClock", "WorldClock"),
    ("MfContext", "CallContext"),
    ("MfEvent", "GameEvent"),
    ("MfInstance", "InstanceHandle"),
    ("MfRange", "ListRange"),
    ("MfValue", "NamedValue"),
];

/// The fields of type `MfId` that always hold one kind.
const ID_FIELDS: [(&str, &str); 5] = [
    ("ability", "AbilityId"),
    ("attribute", "AttributeId"),
    ("effect", "EffectId"),
    ("tag", "TagId"),
    ("template_id", "TemplateId"),
];

pub fn pascal(snake: &str) -> String {
    snake.split('_').map(|word| word[..1].to_uppercase() + &word[1..].to_lowercase()).collect()
}

/// The enum of a constant, and its name there.
pub fn variant(constant: &str) -> Option<(&'static Enum, String)> {
    let is_variant =
        !["MF_KIND_SHIFT", "MF_KIND_OF"].contains(&constant) && !constant.ends_with('*');
    let found = ENUMS.iter().find_map(|it| Some((it, constant.strip_prefix(it.prefix)?)));
    found.filter(|_| is_variant).map(|(group, rest)| (group, pascal(rest)))
}

/// A type as an argument or a result, where a number must not be wrapped in a struct.
pub fn plain(c: &str) -> Option<&'static str> {
    Some(match c {
        "void" => "void",
        "char" | "uint8_t" => "byte",
        "double" => "double",
        "int32_t" | "MfStatus" | "MfReason" => "int",
        "uint32_t" | "MfTeamId" | "MfBool" | "MfId" => "uint",
        "int64_t" | "MfNumber" | "MfTime" => "long",
        "uint64_t" | "MfClientId" | "MfNetId" | "MfKey" | "MfSourceId" | "MfItemKey" => "ulong",
        "size_t" | "Count" => "nuint",
        "Text" | "UserData" => "IntPtr",
        _ => ENUMS.iter().find(|it| it.typedef == c)?.name,
    })
}

/// A type in memory.
pub fn stored(c: &str) -> String {
    let renamed = RENAMED.iter().find(|(old, _)| *old == c).map(|(_, new)| *new);
    match c {
        "MfNumber" => "Number",
        "MfTime" => "GameTime",
        "MfId" => "Id",
        _ => plain(c).or(renamed).unwrap_or_else(|| &c["Mf".len()..]),
    }
    .into()
}

/// The type of a field that users see.
pub fn field_type(c: &str, name: &str) -> String {
    let typed = ID_FIELDS.iter().find(|(field, _)| c == "MfId" && *field == name);
    typed.map_or_else(|| stored(c), |(_, id)| (*id).into())
}

/// A comment of the header's as XML documentation, with constants and fields by their C# names.
pub fn summary(doc: &str, fields: &[&str], indent: &str) -> String {
    let translate = |code: &str| {
        let group = ENUMS.iter().find(|it| code.strip_suffix('*') == Some(it.prefix));
        match (variant(code), group) {
            (Some((group, name)), _) => format!("{}.{name}", group.name),
            (_, Some(group)) => group.name.into(),
            _ if code == "MF_NEVER" => "GameTime.Never".into(),
            _ if fields.contains(&code) => pascal(code),
            _ => code.into(),
        }
    };
    let escaped = doc.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;");
    let parts = escaped.split('`').zip([false, true].into_iter().cycle());
    let text: String = parts
        .map(
            |(part, is_code)| {
                if is_code { format!("<c>{}</c>", translate(part)) } else { part.into() }
            },
        )
        .collect();
    format!("<summary>{text}</summary>")
        .lines()
        .map(|line| format!("{indent}/// {line}\n"))
        .collect()
}
