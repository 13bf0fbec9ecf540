import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { type Failure, signIn } from "./api.ts";
import { Brand } from "./parts/layout.tsx";
import { Alert } from "./parts/states.tsx";

export function SignIn() {
  const field = useRef<HTMLInputElement>(null);
  const [problem, setProblem] = useState("");
  useLayoutEffect(() => {
    document.title = "Sign in · Cuadre";
    field.current?.focus();
  }, []);

  function submit(event: Event): void {
    event.preventDefault();
    signIn(field.current?.value.trim() ?? "").catch(({ status, message }: Failure) =>
      setProblem(status === 401 ? "That is not an operator's key." : message),
    );
  }

  return (
    <main class="entrance">
      <form class="card stack" onSubmit={submit}>
        <Brand />
        <h1>Sign in</h1>
        <label>
          Operator key
          <input ref={field} type="password" autocomplete="current-password" required />
        </label>
        <Alert>{problem}</Alert>
        <button type="submit" class="primary">
          Sign in
        </button>
        <p class="quiet">An admin can give you a key. It is kept in this tab only, until you close it.</p>
      </form>
    </main>
  );
}
