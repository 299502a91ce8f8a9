// Builds the page. Lanes are laid out before any colour is chosen, so that neighbours can differ.

const lanes = run.lanes.map((data) => new Lane(data));
buildTables();
buildTimeline(lanes);
buildCurves();
buildLog();
keepPlotsDrawn();
view.fitFight();
