// Asks for a token, on a server that has them.

import { field, fill, h } from "../dom.js";
import { loadSession } from "../session.js";

export function signInPage() {
  const token = h("input", { type: "password", required: true, autocomplete: "current-password" });
  const failure = h("p.failure", { role: "alert" });

  async function onsubmit(event) {
    event.preventDefault();
    localStorage.setItem("situate.token", token.value.trim());
    try {
      await loadSession();
      location.reload();
    } catch (error) {
      localStorage.removeItem("situate.token");
      fill(failure, error.status === 401 ? "That token is not known here." : error.message);
    }
  }

  const form = h(
    "form.body.stack",
    { onsubmit },
    h("img", { src: "static/icon.svg", alt: "", width: 40 }),
    h("h1", "Sign in to Situate"),
    field("Token", token, "Whoever runs this server can give you one."),
    failure,
    h("button.primary", "Sign in"),
  );
  return h("div.card.sign-in", form);
}
