// Reading a typed value, and taking a row down the tree by the conditions of tree/conditions.py.
// A row holds a number for each feature: the value, the date in days or the category's index. NaN is a gap.

const UNSEEN = null; // a category that training never saw
const GAP = /^(|na|n\/a|nan|null|none|\?)$/i;
const NUMBER = /^[+-]?(\d+\.?\d*|\.\d+)(e[+-]?\d+)?$/i;
// One comma before three digits could be a decimal comma, so it is not taken for a separator of thousands.
const GROUPED_NUMBER = /^[+-]?[1-9]\d{0,2}((,\d{3}){2,}|(,\d{3})+\.\d*)$/;
const DATE = /^(\d{4})[-/](\d\d?)[-/](\d\d?)(?:[ T](\d\d?):(\d\d)(?::(\d\d)(?:\.(\d{1,6}))?)?Z?)?$/;

/** The value of a field as typed or chosen, or undefined if it cannot be read. */
function readValue(kind, typed) {
  if (kind === "category" && typed === "unseen") return UNSEEN;
  const text = typed.normalize("NFKC").replace("−", "-").trim();
  if (GAP.test(text)) return NaN;
  if (kind === "date") return readDays(text);
  if (/^[+-]?inf(inity)?$/i.test(text)) return text[0] === "-" ? -Infinity : Infinity;
  if (NUMBER.test(text) || GROUPED_NUMBER.test(text)) return Number(text.replaceAll(",", ""));
}

function readDays(text) {
  const [, year, month, day, hour = "0", minute = "00", second = "00", fraction = ""] = text.match(DATE) ?? [];
  if (!year) return undefined;
  const iso = `${year}-${month.padStart(2, "0")}-${day.padStart(2, "0")}T${hour.padStart(2, "0")}:${minute}:${second}.000Z`;
  const moment = new Date(iso);
  if (moment.toJSON() !== iso) return undefined; // no such day or time
  return Number(BigInt(moment.getTime()) * 1000n + BigInt(fraction.padEnd(6, "0"))) / 86_400_000_000;
}

const weightedSum = (terms, values) => terms.reduce((total, [j, coefficient]) => total + coefficient * values[j], 0);

function holds({ terms, bounds, accepted, present }, row) {
  const value = weightedSum(terms, row);
  if (Number.isNaN(value) || row[terms[0][0]] === UNSEEN) return false;
  // No value is outside a bound that is not there.
  if (bounds) return !(value <= bounds[">"] || value > bounds["<="]);
  return accepted ? accepted.includes(value) : present;
}

/** The children that a row reaches. `decidedBy` counts the node's tests, and is -1 if none could decide. */
function branchesTaken(nodes, children, row) {
  for (let decidedBy = 0; decidedBy < nodes[children[0]].tests.length; decidedBy++) {
    const node = children.find((child) => holds(nodes[child].tests[decidedBy], row));
    if (node !== undefined) return [{ node, share: 1, decidedBy }];
  }
  const isGap = Number.isNaN(weightedSum(nodes[children[0]].tests[0].terms, row));
  return children
    .map((node) => ({ node, share: nodes[node][isGap ? "missingShare" : "unlistedShare"], decidedBy: -1, isGap }))
    .filter(({ share }) => share);
}

/** The class for these probabilities, by the rule of tree/decision.py. */
function decide({ order, terms }, probabilities) {
  const scores = terms.map((own) => weightedSum(own, probabilities));
  return order.reduce((best, label) => (scores[label] > scores[best] ? label : best));
}

/** Every node that a row reaches, its leaves among them, and their blended values: probabilities, or one number. */
function route({ nodes, classes }, row) {
  const visits = [{ node: 0, share: 1 }];
  const leaves = [];
  const values = Array(classes?.length ?? 1).fill(0);
  for (const visit of visits) {
    const { children, values: own } = nodes[visit.node];
    if (children.length) {
      for (const next of branchesTaken(nodes, children, row)) visits.push({ ...next, share: visit.share * next.share });
    } else {
      leaves.push(visit);
      for (const [k, value] of own) values[k] += visit.share * value;
    }
  }
  // Rounded as the model rounds them, so that the same class wins a tie.
  return { visits, leaves, values: classes ? values.map((value) => Math.round(value * 1e12) / 1e12) : values };
}
