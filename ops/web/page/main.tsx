import { render } from "preact";
import { App } from "./app.tsx";
import { Morning } from "./morning.tsx";
import { IsLive } from "./server.ts";

const kept = document.getElementById("morning")?.textContent;

render(
  kept ? (
    <IsLive.Provider value={false}>
      <main>
        <Morning view={JSON.parse(kept)} />
      </main>
    </IsLive.Provider>
  ) : (
    <App />
  ),
  document.getElementById("page") ?? document.body,
);
