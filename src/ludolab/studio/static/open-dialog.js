// The dialog that lists games to open. It resolves to a game's key, or to nothing.

import { ask, make } from "./dom.js";
import { get } from "./api.js";

const CLOSE = "Close";
const ORIGINS = {
  file: "From this folder",
  bundled: "From a bundled game",
  sheet: "From a sheet",
  given: "From the command line",
  new: "Generated",
};

export async function chooseGame(draft) {
  const { root, games, sheets, replays, bundled } = await get("folder");
  const card = (key, title, about) =>
    make("button", { value: key }, make("strong", {}, title), make("span", {}, about));
  const section = (title, cards) =>
    cards.length ? [make("h3", {}, title), make("div", { className: "choices" }, ...cards)] : [];
  const starters = (language) =>
    bundled.filter((game) => game.language === language).map(({ name, about }) => card(`bundled:${name}`, name, about));
  const unsaved = (key) => card(key, key.replace(/^\w+:/, ""), ORIGINS[key.split(":")[0]]);
  const replay = (name) => make("a", { href: `/api/replay?${new URLSearchParams({ name })}`, target: "_blank" }, name);
  const body = [
    make("p", {}, `${games.length ? "Games are saved in" : "There are no games yet in"} `, make("code", {}, root)),
    ...section("With unsaved edits, kept in this browser", draft.unsavedKeys().sort().map(unsaved)),
    ...section(
      "In this folder",
      games.map((name) => card(`file:${name}`, name, "")),
    ),
    ...section(
      "Start from a sheet of units",
      sheets.map((name) => card(`sheet:${name}`, name, "")),
    ),
    ...section("Start from an arcade game", starters("vgdl")),
    ...section("Start from a strategy game", starters("sgdl")),
    ...section("Replays in this folder", replays.map(replay)),
  ];
  const key = await ask("Open a game", body, draft.key ? [CLOSE] : []);
  return key === CLOSE ? "" : key;
}
