// Asks for a token, on a server that has them.

import { signIn, strayCharacter } from "../api.js";
import { field, fill, h } from "../dom.js";
import { loadSession } from "../session.js";

export function signInPage() {
  const token = h("input", { type: "password", required: true, autocomplete: "current-password" });
  const failure = h("p.failure", { role: "alert" });

  async function onsubmit(event) {
    event.preventDefault();
    // Chat and mail programs add spaces and invisible marks, and no token has either.
    const secret = token.value.replace(/^\W*Bearer\s|[\s\p{Cf}\p{Cc}]/giu, "");
    const stray = strayCharacter(secret);
    if (stray) {
      fill(failure, `No token has the character ${stray} in it. Paste the token alone.`);
      return;
    }
    signIn(secret);
    try {
      await loadSession();
      location.reload();
    } catch (error) {
      signIn(null);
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
