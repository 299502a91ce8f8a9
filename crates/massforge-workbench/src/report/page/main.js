// Builds the page. The tables come first, so that the largest figures get the first colours.

buildTables();
buildTimeline();
buildCurves();
buildLog();
keepPlotsDrawn();
view.fitFight();
