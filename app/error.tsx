'use client';

import { Button, buttonClass } from '@/components/ui/button';
import { Callout } from '@/components/ui/callout';
import { AppLink } from '@/components/url/app-link';

export default function PageError({ error }: { error: Error }) {
  return (
    <div className="space-y-5">
      <h1 className="page-title">This page failed</h1>
      <Callout tone="bad" title="Rolecall could not draw this page">
        <p>The record is unharmed. If reloading does not help, report this link and the message below.</p>
        <p className="name my-2">{error.message}</p>
        <div className="flex flex-wrap gap-1.5">
          <Button small onClick={() => location.reload()}>
            Reload
          </Button>
          <AppLink href="/" className={buttonClass({ small: true })}>
            Go to the overview
          </AppLink>
        </div>
      </Callout>
    </div>
  );
}
