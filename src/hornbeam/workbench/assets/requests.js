// Asking the server, in the terms of requests.py, and the few parts that all the controls use.

import { element, tr } from "../../drawing/assets/dom.js";

const TOKEN = new URLSearchParams(location.search).get("token");

/** The answer, or else an Error with the server's words and `status`. */
export async function request(name, fields = {}) {
  const body = JSON.stringify({ action: name, ...fields });
  const response = await fetch("/api", { method: "POST", headers: { "X-Token": TOKEN }, body }).catch(() => {
    throw new Error(tr("The workbench does not answer. See the terminal in which it was started. Download… still gives replay.py, which makes this tree again."));
  });
  if (!response.ok) throw Object.assign(new Error((await response.json()).error), { status: response.status });
  return response.headers.get("Content-Type") === "application/json" ? response.json() : response.blob();
}

/** A function that runs `work`, one run at a time. Calls that come meanwhile make one more, so a slider cannot build a queue. */
export function latestOnly(work) {
  let [isRunning, isWanted] = [false, false];
  return async () => {
    isWanted = true;
    if (isRunning) return;
    isRunning = true;
    try {
      while (isWanted) {
        isWanted = false;
        await work(() => isWanted);
      }
    } finally {
      isRunning = false;
    }
  };
}

/** What a reload is not to lose, and the server does not know. */
export const memory = {
  get: (name) => JSON.parse(sessionStorage.getItem(TOKEN + name)),
  set: (name, value) => sessionStorage.setItem(TOKEN + name, JSON.stringify(value)),
};

export function tell(place, text, isFault = false) {
  place.textContent = text;
  place.classList.toggle("fault", isFault);
}

export const button = (text, onclick, properties = {}) => element("button", { type: "button", onclick, ...properties }, text);

export function plainTable([headings, ...lines]) {
  const lineOf = (tag) => (cells) => element("tr", {}, ...cells.map((cell) => element(tag, {}, cell)));
  return element("table", { className: "plain" }, element("thead", {}, lineOf("th")(headings)), element("tbody", {}, ...lines.map(lineOf("td"))));
}
