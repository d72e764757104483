// Requests to the studio's server. A refusal is thrown as an Error with the rest of the answer on it.

async function request(method, path, body) {
  const response = await fetch(`/api/${path}`, {
    method,
    headers: { "Content-Type": "application/json" },
    body: JSON.stringify(body),
  }).catch(() => {
    const error = new Error("The studio is not running. Start it again: your edits are kept in this browser.");
    throw Object.assign(error, { isOffline: true });
  });
  const answer = await response.json().catch(() => ({ error: "ludolab has a fault. The terminal has the details." }));
  if (!response.ok) throw Object.assign(new Error(answer.error), answer, { status: response.status });
  return answer;
}

export const get = (path, query) => request("GET", query ? `${path}?${new URLSearchParams(query)}` : path);
export const post = (path, body) => request("POST", path, body);
export const drop = (path) => request("DELETE", path).catch(() => {}); // it may be gone already
export const sleep = (milliseconds) => new Promise((resolve) => setTimeout(resolve, milliseconds));

// Runs `work` now or, if it is running, once more after that: so the last run sees the last change.
export function oneAtATime(work) {
  let [running, again] = [null, false];
  const loop = async () => {
    try {
      while (again) {
        again = false;
        await work();
      }
    } finally {
      running = null;
    }
  };
  return () => {
    again = true;
    return (running ??= loop());
  };
}
