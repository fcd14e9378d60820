import { OpenDemo } from '../demo/open-demo';
import { FileDrop } from '../intake/file-drop';
import { Callout } from '../ui/callout';
import { ConnectSteps } from './connect-steps';

/** The first page of a Rolecall that has no cluster. `notes` say why it has none. */
export function Welcome({ notes, onImport }: { notes: readonly string[]; onImport(): void }) {
  return (
    <div className="mx-auto max-w-2xl space-y-7 sm:pt-8">
      <div className="space-y-2">
        <h1 className="font-semibold text-2xl tracking-tight">Welcome to Rolecall</h1>
        <p className="text-[0.9375rem]/6 text-muted">
          The flight recorder for Kubernetes and OpenShift access: who can do something, who could last night, what
          changed, and who changed it.
        </p>
      </div>
      {notes.length > 0 && (
        <Callout>
          {notes.map((note) => (
            <p key={note}>{note}</p>
          ))}
        </Callout>
      )}
      <OpenDemo />
      <FileDrop onStart={onImport} />
      <ConnectSteps />
    </div>
  );
}
