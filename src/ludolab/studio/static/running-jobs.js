// The masthead's count of the jobs that are running, for all games, and a dialog in which to cancel them.

import { get, post } from "./api.js";
import { ask, button, make } from "./dom.js";

const POLL_MILLISECONDS = 2000;

export function watchRunningJobs(counter) {
  let jobs = [];
  const poll = async () => {
    if (!document.hidden) jobs = await get("jobs").catch(() => []); // the check says that the server is down
    counter.hidden = !jobs.length;
    counter.textContent = `${jobs.length} job${jobs.length === 1 ? "" : "s"}`;
  };
  const row = ({ id, title }) => {
    const cancel = () => post(`jobs/${id}/cancel`).catch(() => {}).then(() => (item.remove(), poll()));
    const item = make("li", {}, title, button("Cancel", cancel, { ariaLabel: `Cancel ${title}` }));
    return item;
  };
  counter.onclick = () => ask("Running jobs", [make("ul", { className: "jobs" }, ...jobs.map(row))], ["Close"]);
  setInterval(poll, POLL_MILLISECONDS);
  poll();
}
