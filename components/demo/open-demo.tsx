'use client';

import { useMutation } from '@tanstack/react-query';
import { Play } from 'lucide-react';
import { API_ROOT } from '@/domain/questions/url';
import { useTransport } from '../api/api-provider';
import { call } from '../api/call';
import { Button } from '../ui/button';
import { Callout } from '../ui/callout';
import { useUrl } from '../url/use-url';

/** Loads the recorded incidents, then shows the tour. */
export function OpenDemo() {
  const transport = useTransport();
  const { go } = useUrl();
  const { mutate, isPending, error } = useMutation({
    networkMode: 'always',
    async mutationFn() {
      await call(transport, { path: `${API_ROOT}/demo`, method: 'POST' });
      go('/demo');
    },
  });
  return (
    <div className="space-y-2">
      <div className="card flex flex-wrap items-center gap-x-6 gap-y-3 p-4">
        <div className="min-w-0 flex-1 basis-64 space-y-0.5">
          <h2 className="font-semibold">See it on recorded incidents</h2>
          <p className="text-muted">Looping operators, exposed secrets and a broken pipeline. No cluster is needed.</p>
        </div>
        <Button variant="primary" disabled={isPending} onClick={() => mutate()}>
          <Play />
          {isPending ? 'Loading…' : 'Open the demo'}
        </Button>
      </div>
      {error && (
        <Callout tone="bad" title="The demo could not be loaded">
          {error.message}
        </Callout>
      )}
    </div>
  );
}
