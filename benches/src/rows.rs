//! Every row of the table, with its target.

use crate::measure::abbreviate;
use crate::peers::{alchemy, floor, timers};
use crate::table::Metric::{self, Allocations, Max, Mean, Median, P99, Peak};
use crate::table::Target::{AddsAtMost, AtMost, TimesAtMost, TimesFaster};
use crate::table::{Figure, Row};
use crate::workload::{FPS, Workload};
use crate::{engine, fight, net, plugin, saves, shapes};

const SMALL: usize = 1000;
const NETWORKED: usize = 10_000;
const LARGE: usize = 100_000;
const MILLION: usize = 1_000_000;

/// The workloads that must scale and stay off the heap, each with the frame that it is judged by.
const STEADY: [(&Workload, Metric); 10] = [
    (&shapes::ALL, Mean),
    (&engine::DENSE_ADVANCE, Mean),
    (&engine::DENSE_TICK, Mean),
    (&engine::SPARSE, Mean),
    (&engine::DISTINCT, Mean),
    (&engine::ALIGNED, Max),
    (&engine::IDLE, Mean),
    (&engine::CHURN, Mean),
    (&engine::CASTERS, Mean),
    (&plugin::DENSE, Mean),
];

pub fn all() -> Vec<Row> {
    let mut rows = Vec::new();
    rows.extend(real_rules());
    rows.extend(dense());
    rows.extend(other_schedules());
    rows.extend(nothing_due());
    rows.push(realistic());
    rows.push(served());
    rows.push(recording());
    rows.extend(through_the_plugin());
    rows.extend(rollback());
    rows.extend(saving());
    rows.extend(STEADY.into_iter().flat_map(growth));
    rows
}

fn real_rules() -> Vec<Row> {
    use shapes::*;
    let timers = Figure::of(&timers::DENSE, MILLION);
    let against_timers = |least: f64| {
        move |workload: &'static Workload| {
            let name = format!("Real rules, `{}` 1M, against Timers", workload.name);
            Row::new(name, Figure::of(workload, MILLION), TimesFaster(least, timers))
        }
    };
    let mut rows = vec![against_timers(4.0)(&ALL)];
    rows.extend(
        [&CRIT, &HEAL, &PASSIVE, &TWO_ACTIONS, &THRESHOLD, &REGEN].map(against_timers(6.0)),
    );
    rows.extend([&CONDITION, &SHIELD, &LIFESTEAL].map(against_timers(4.0)));
    rows.extend([
        Row::new(
            "Real rules, `wide` 1M, peak memory",
            Figure::of(&WIDE, MILLION).with(Peak),
            AtMost(350.0),
        ),
        Row::new(
            "Real rules, `auras` 100k, against `all`",
            Figure::of(&AURAS, LARGE),
            TimesAtMost(2.0, Figure::of(&ALL, LARGE)),
        ),
        Row::new(
            "Real rules, `rate-changes` among 100k, against 1k",
            Figure::of(&RATE_CHANGES, LARGE),
            TimesAtMost(2.0, Figure::of(&RATE_CHANGES, SMALL)),
        ),
    ]);
    rows
}

fn dense() -> Vec<Row> {
    let mut rows = Vec::new();
    for (entities, least) in [(MILLION, 10.0), (LARGE, 5.0)] {
        for (call, workload) in [("advance", &engine::DENSE_ADVANCE), ("tick", &engine::DENSE_TICK)]
        {
            let name = format!("Dense {} by `{call}`", abbreviate(entities));
            let ours = Figure::of(workload, entities);
            let speed = TimesFaster(least, Figure::of(&timers::DENSE, entities));
            let steadiness = TimesAtMost(2.0, ours.with(Median));
            rows.push(Row::new(format!("{name}, against Timers"), ours, speed));
            rows.push(Row::new(format!("{name}, p99 against median"), ours.with(P99), steadiness));
        }
    }
    let ours = Figure::of(&engine::DENSE_ADVANCE, MILLION);
    let near_floor = TimesAtMost(1.5, Figure::of(&floor::DENSE, MILLION));
    rows.push(Row::new("Dense 1M, against the floor (a stretch goal)", ours, near_floor));
    rows.push(Row::new("Dense 1M, peak memory", ours.with(Peak), AtMost(300.0)));
    rows
}

fn other_schedules() -> [Row; 4] {
    [
        Row::new(
            "Sparse 1M (1% poisoned), against Timers",
            Figure::of(&engine::SPARSE, MILLION),
            TimesFaster(5.0, Figure::of(&timers::SPARSE, MILLION)),
        ),
        Row::new(
            "Distinct deadlines 1M, against Timers",
            Figure::of(&engine::DISTINCT, MILLION),
            TimesFaster(2.0, Figure::of(&timers::DISTINCT, MILLION)),
        ),
        Row::new(
            "Aligned 1M, the worst frame against a Timers frame",
            Figure::of(&engine::ALIGNED, MILLION).with(Max),
            TimesAtMost(3.0, Figure::of(&timers::DENSE, MILLION)),
        ),
        Row::new(
            "Churn 100k, against bevy_alchemy",
            Figure::of(&engine::CHURN, LARGE),
            TimesFaster(2.0, Figure::of(&alchemy::CHURN, LARGE)),
        ),
    ]
}

fn nothing_due() -> [Row; 3] {
    let idle = Figure::of(&engine::IDLE, MILLION);
    let timers = Figure::of(&timers::DENSE, MILLION);
    [
        Row::new("Idle 1M, against 1k", idle, TimesAtMost(2.0, Figure::of(&engine::IDLE, SMALL))),
        Row::new("Idle 1M, against Timers", idle, TimesFaster(1000.0, timers)),
        Row::new(
            "Casters 100k on cooldown, against 1k",
            Figure::of(&engine::CASTERS, LARGE),
            TimesAtMost(2.0, Figure::of(&engine::CASTERS, SMALL)),
        ),
    ]
}

/// Twice the fight is the server's work at no more than the fight's own.
fn served() -> Row {
    Row::new(
        "Fight of 100k served to 100 clients that each see 200, against the fight alone",
        Figure::of(&net::SERVED, LARGE),
        TimesAtMost(2.0, Figure::of(&fight::ARMIES, LARGE)),
    )
}

fn realistic() -> Row {
    let name = "Fight of 100k with rotations, stacking effects and triggers, within a frame";
    Row::new(name, Figure::of(&fight::ARMIES, LARGE), AtMost(1e3 / FPS as f64))
}

fn recording() -> Row {
    Row::new(
        "Recording a fight of 10k to a file, against not recording",
        Figure::of(&fight::RECORDED, NETWORKED),
        TimesAtMost(1.1, Figure::of(&fight::ARMIES, NETWORKED)),
    )
}

fn through_the_plugin() -> [Row; 6] {
    use plugin::{ALL, ALL_MIRRORED, ALL_SPREAD, DENSE, MIRRORED, UNTYPED};
    let of = Figure::of(&timers::DENSE, MILLION);
    let adds = |name: &str, ours, percent, to| {
        let target = AddsAtMost { percent, of, to: Figure::of(to, MILLION) };
        Row::new(format!("Bevy {name}, in Timers frames"), Figure::of(ours, MILLION), target)
    };
    [
        adds("plugin on `dense` 1M, over the engine", &DENSE, 5.0, &engine::DENSE_ADVANCE),
        adds("plugin on `dense` 1M, with `GameplayEvent`s", &UNTYPED, 5.0, &engine::DENSE_ADVANCE),
        adds("plugin on `all` 1M, over the engine", &ALL, 5.0, &shapes::ALL),
        adds("mirror on `dense` 1M, over the plugin", &MIRRORED, 12.0, &DENSE),
        adds("mirror on `all` 1M, over the plugin", &ALL_MIRRORED, 12.0, &ALL),
        adds("mirror on `all` 1M, regeneration spread over 60 steps", &ALL_SPREAD, 12.0, &ALL),
    ]
}

fn rollback() -> [Row; 5] {
    let [copy, take, restore, hash] =
        [&saves::MEMCPY, &saves::CHECKPOINT, &saves::ROLLBACK, &saves::HASH]
            .map(|workload| Figure::of(workload, NETWORKED));
    [
        Row::new(
            "Rollback 10k, taking a checkpoint against `memcpy`",
            take,
            TimesAtMost(2.0, copy),
        ),
        Row::new("Rollback 10k, restoring one against `memcpy`", restore, TimesAtMost(2.0, copy)),
        Row::new("Rollback 10k, hashing against `memcpy`", hash, TimesAtMost(4.0, copy)),
        Row::new("Rollback 10k, allocations in taking", take.with(Allocations), AtMost(0.0)),
        Row::new("Rollback 10k, allocations in restoring", restore.with(Allocations), AtMost(0.0)),
    ]
}

fn saving() -> [Row; 2] {
    [("to", &saves::SAVE), ("from", &saves::LOAD)].map(|(way, workload)| {
        let name = format!("World save of 1M {way} bytes, against spawning and applying");
        Row::new(
            name,
            Figure::of(workload, MILLION),
            TimesAtMost(2.0, Figure::of(&saves::POPULATE, MILLION)),
        )
    })
}

fn growth((workload, frame): (&'static Workload, Metric)) -> [Row; 3] {
    let (name, ours) = (workload.name, Figure::of(workload, MILLION));
    let grows = |what: &str, metric| {
        let limit = TimesAtMost(15.0, Figure::of(workload, LARGE).with(metric));
        Row::new(format!("Growth of `{name}` from 100k to 1M, {what}"), ours.with(metric), limit)
    };
    let allocations = format!("Allocations in the steady frames of `{name}` 1M");
    [
        grows("time", frame),
        grows("memory", Peak),
        Row::new(allocations, ours.with(Allocations), AtMost(0.0)),
    ]
}
