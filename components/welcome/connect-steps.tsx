import { CodeBlock } from '../ui/code-block';
import { Section } from '../ui/section';

export const ConnectSteps = () => (
  <Section title="Watch a cluster">
    <p className="text-muted">
      Start Rolecall again with a kubeconfig that may list and watch roles and bindings. It only reads, and never asks
      for a Secret. In a checkout, write <code className="name text-ink">npm start --</code> for{' '}
      <code className="name text-ink">rolecall</code>.
    </p>
    <CodeBlock title="The current context" code="rolecall --kubeconfig ~/.kube/config" />
    <CodeBlock title="Several clusters" code="rolecall --context staging --context prod" />
  </Section>
);
