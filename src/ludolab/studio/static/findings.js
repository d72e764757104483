// The findings of a verdict, each with links to where it is in the files and to a replay that shows it.

import { button, make, sign } from "./dom.js";

// `visit` takes one of the links of studio/finding_links.py. The places are only right in the text that was judged.
export function findingList(job, visit) {
  const row = ({ tone, headline, detail, links, example }) => {
    const link = (one) => button(one.label, () => visit(one), { className: "quiet", disabled: job.isOutOfDate });
    const href = example && `/api/jobs/${job.id}/examples/${example.number}`;
    const replay = example ? [make("a", { href, target: "_blank" }, `Watch ${example.label}`)] : [];
    return make("li", { className: tone }, sign(tone), make("strong", { title: detail }, headline), ...links.map(link), ...replay);
  };
  const { findings = [], moved } = job.facts;
  const rows = [...(moved ? [movedRow(moved)] : []), ...findings.map(row)];
  return rows.length ? [make("ul", { className: "linked", ariaLabel: "Findings" }, ...rows)] : [];
}

export const movedWords = ({ headline, detail, tone }) => `Since the last verdict: ${tone === "note" ? `${headline} ${detail}`.trim() : detail}`;

function movedRow(moved) {
  return make("li", { className: "note" }, sign("note"), make("span", {}, movedWords(moved)));
}
