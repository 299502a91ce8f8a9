//! Records a world, and replays a recording.

use std::sync::mpsc::channel;

use massforge::{Ending, Recorder, Recording, Time};
use massforge_workbench::Playback;
use wasm_bindgen::prelude::*;

use crate::error::Result;
use crate::host::rethrowing;
use crate::js::JsProject;
use crate::plain::object;
use crate::project::open;
use crate::world::World;

#[wasm_bindgen]
impl World {
    /// Records every call from here on, in memory: all of them, or at least the last so many seconds.
    #[wasm_bindgen(js_name = startRecording)]
    pub fn start_recording(
        &mut self,
        #[wasm_bindgen(js_name = lastSeconds)] last_seconds: Option<f64>,
    ) -> Result<()> {
        let span = last_seconds.map(Time::from_secs_f64).transpose()?;
        let recorder = span.map_or_else(Recorder::in_memory, Recorder::last);
        Ok(rethrowing(|| self.0.start_recording(recorder))??)
    }

    /// The recording so far, as a whole file. It goes on.
    pub fn recorded(&self) -> Result<Vec<u8>> {
        Ok(self.0.recorded()?)
    }

    /// The same, and it stops.
    #[wasm_bindgen(js_name = stopRecording)]
    pub fn stop_recording(&mut self) -> Result<Vec<u8>> {
        Ok(self.0.stop_recording()?)
    }
}

#[wasm_bindgen(unchecked_return_type = "t.Replayed")]
pub fn replay(recording: Vec<u8>, title: String, under: Option<JsProject>) -> Result<JsValue> {
    let (log, lines) = channel();
    let mut playback = Playback::default();
    if let Some(project) = under {
        playback.rules = Some(open(&project)?.document().rules()?);
    }
    playback.report = Some(title);
    playback.output = Some(Box::new(log));
    let played = playback.run(&Recording::from_bytes(recording)?)?;
    let summary = played.summary;
    Ok(object! {
        passed: summary.passed() && summary.ending != Some(Ending::Damaged),
        verdict: summary.verdict(),
        remarks: summary.remarks(),
        log: lines.try_iter().map(|line| line + "\n").collect::<String>(),
        report: played.report,
    })
}
