import { render } from "preact";
import { useEffect, useState } from "preact/hooks";
import type { Self } from "../contract/console.ts";
import { access, isSignedIn } from "./api.ts";
import { useAnswer } from "./loading.ts";
import { Operator } from "./operator.ts";
import { Loaded } from "./parts/states.tsx";
import { Shell } from "./shell.tsx";
import { SignIn } from "./sign-in.tsx";

function Console() {
  const [hasKey, setHasKey] = useState(isSignedIn);
  useEffect(() => {
    const follow = (): void => setHasKey(isSignedIn());
    follow();
    access.addEventListener("change", follow);
  }, []);
  return hasKey ? <SignedIn /> : <SignIn />;
}

function SignedIn() {
  const self = useAnswer<Self>("/me");
  if (!self.value) {
    return (
      <main class="entrance">
        <Loaded from={self}>{() => null}</Loaded>
      </main>
    );
  }
  return (
    <Operator.Provider value={self.value}>
      <Shell />
    </Operator.Provider>
  );
}

render(<Console />, document.body);
