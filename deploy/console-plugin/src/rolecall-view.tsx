import { type ReactNode, useEffect, useRef, useState } from 'react';
import { embedRolecall } from '@/components/relay/host';
import { messageOf } from '@/domain/problem';
import { type Backend, fetchThroughConsole, findBackend } from './backend';
import { consoleTheme, watchConsoleTheme } from './console-theme';

/** One Rolecall page, for the console's own cluster. */
export function RolecallView({ page, query = {} }: { page: string; query?: Record<string, string | undefined> }) {
  const [backend, setBackend] = useState<Backend>();
  const [failure, setFailure] = useState<string>();
  useEffect(() => {
    findBackend().then(setBackend, (error) => setFailure(error.json?.detail ?? messageOf(error)));
  }, []);

  if (failure) return <Notice title="Rolecall is not available">{failure}</Notice>;
  if (!backend) return null;
  const given = Object.entries({ cluster: backend.cluster, ...query }).filter(([, value]) => value);
  const path = `/${page}?${new URLSearchParams(given as string[][])}`;
  return <RelayedFrame key={path} path={path} backend={backend} />;
}

function RelayedFrame({ path, backend }: { path: string; backend: Backend }) {
  const container = useRef<HTMLDivElement>(null);
  const [isSilent, setSilent] = useState(false);

  useEffect(() => {
    if (!container.current) return;
    const frame = embedRolecall(container.current, {
      url: `${backend.embedUrl}${path}`,
      fetch: (apiPath, init) => fetchThroughConsole(`${backend.basePath}${apiPath}`, init),
      theme: consoleTheme(),
      onReady: () => setSilent(false),
      onSilence: () => setSilent(true),
    });
    const stopWatching = watchConsoleTheme(frame.setTheme);
    return () => {
      stopWatching();
      frame.remove();
    };
  }, [path, backend]);

  return (
    <>
      {isSilent && (
        <Notice title="Rolecall cannot be shown here">
          The browser blocked its frame, or the page did not load.{' '}
          <a href={`${backend.publicUrl}${path}`} target="_blank" rel="noreferrer">
            Open this view in a new tab
          </a>
        </Notice>
      )}
      <div ref={container} hidden={isSilent} />
    </>
  );
}

/** The console's own PatternFly styles apply to these classes. */
const Notice = ({ title, children }: { title: string; children: ReactNode }) => (
  <div className="pf-v6-c-alert pf-m-inline pf-m-warning" style={{ margin: 24 }} role="alert">
    <p className="pf-v6-c-alert__title">{title}</p>
    <p className="pf-v6-c-alert__description">{children}</p>
  </div>
);
