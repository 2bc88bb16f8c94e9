const playbacks = JSON.parse(byId("playbacks").textContent);
const choose = () => load(playbacks[byId("playback").selectedIndex]);
byId("playback").addEventListener("change", choose);
addEventListener("pageshow", choose); // the Back button may restore the list's choice after this script has run
choose();
