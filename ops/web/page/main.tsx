import { render } from "preact";
import { IsLive } from "./api-client.ts";
import { App } from "./app.tsx";
import { Morning } from "./morning.tsx";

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
