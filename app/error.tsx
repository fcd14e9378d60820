'use client';

import { Button } from '@/components/ui/button';
import { Callout } from '@/components/ui/callout';

export default function PageError({ error }: { error: Error }) {
  return (
    <div className="space-y-5">
      <h1 className="page-title">This page failed</h1>
      <Callout tone="bad" title="Rolecall could not draw this page">
        <p>The record is unharmed. If reloading does not help, report this link and the message below.</p>
        <p className="name my-2">{error.message}</p>
        <Button small onClick={() => location.reload()}>
          Reload
        </Button>
      </Callout>
    </div>
  );
}
