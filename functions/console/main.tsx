import { render } from "preact";
import { useEffect, useState } from "preact/hooks";
import type { Self } from "../contract/console.ts";
import { changes, isSignedIn } from "./api.ts";
import { keepFocus } from "./focus.ts";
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
    changes.addEventListener("access", follow);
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

keepFocus();
render(<Console />, document.body);
