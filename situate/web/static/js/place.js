// @ts-check
// What a page keeps with its entry in the browser's history, so that Back and a reload find it.

export const kept = (name) => history.state?.[name];

export function keep(name, value) {
  history.replaceState({ ...history.state, [name]: value }, "");
  return value;
}
