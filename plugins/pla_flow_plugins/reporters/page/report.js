const playbacks = JSON.parse(byId("playbacks").textContent);
const choose = () => load(playbacks[byId("playback").selectedIndex]);
byId("playback").addEventListener("change", choose);
addEventListener("pageshow", choose); // going back may restore the list after the script has run
choose();
