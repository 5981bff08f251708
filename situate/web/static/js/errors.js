// Says the API's refusals in the console's words. The API names JSON keys, and a person saw a form.

const KEYS = {
  asset: "The asset",
  scope: "The scope",
  text: "The report",
  mode: "The mode",
  label: "The label",
  note: "The note",
  by: "Your name",
  reason: "The reason",
  time: "The start",
  since: "The start",
  until: "The end",
  due: "The due date",
  owner: "The owner",
  order: "The work order",
  name: "The name",
  kinds: "The alarms",
  every: "The repeat",
  timezone: "The time zone",
  despite: "The override",
  priority: "The priority",
  upset: "The upset",
  defect: "The defect",
  id: "The record",
  q: "The words",
};

// A phrase has its own words, whichever key it is about.
const PHRASES = [
  [/^until must be later than (time|since)$/, "The end must be later than the start."],
  [/^due must be later than time$/, "The due date must be in the future."],
  [/^due must be (.*)$/, "The due date must be $1."],
  [/^(incident|id|revision|episode): (Input|Field|is empty).*/, "This address has no valid $1."],
  [/^give a phrase to search for.*/, "Say what to search for, as well as what to leave out."],
  [/^(.*) is not a role and a phrase.*/, "$1 is not a field and a phrase, as in symptom=oil mist."],
  [/^no case has the role (.*); the roles are/, "No case has the field $1. The fields are"],
  [/^an? (\w+) token may not .*; that takes (\w+)$/, "This needs the $2 role, and yours is $1."],
  [/^(send a token as .*|the token is not known)$/, "You are signed out. Reload to sign in."],
];

/** The message in plain words. One that has no API words in it is left as it is. */
export function plainWords(given) {
  // A command is no help in a browser, and a setting's name is for whoever runs the server.
  const message = given.replace(/; (see )?`situate (?!verify)[^`]*`[^;]*| \(\w+_\w+\)/g, "");
  const [pattern, words] = PHRASES.find(([one]) => one.test(message)) ?? [];
  if (pattern) return message.replace(pattern, words);
  const problems = message.split(/; (?=\w+: )/).map((one) => one.match(/^(\w+): (.*)$/s));
  if (!problems.every((found) => found && Object.hasOwn(KEYS, found[1]))) return message;
  return problems.map(([, key, problem]) => sentence(KEYS[key], problem)).join(" ");
}

function sentence(name, problem) {
  if (/is not a time like|is out of range/.test(problem)) return `${name} is not a valid date.`;
  return `${name}${/^(is|has|must) /.test(problem) ? "" : ":"} ${problem}.`;
}
