import { type ReactNode, useEffect, useRef, useState } from 'react';
import { embedRolecall } from '@/components/relay/host';
import { messageOf } from '@/domain/problem';
import type { PluginSettings } from '@/domain/relay';
import { fetchThroughConsole, loadSettings } from './backend';
import { consoleTheme, watchConsoleTheme } from './console-theme';

/** One Rolecall page, for the console's own cluster. */
export function RolecallView({ page, query = {} }: { page: string; query?: Record<string, string | undefined> }) {
  const [settings, setSettings] = useState<PluginSettings>();
  const [failure, setFailure] = useState<string>();
  useEffect(() => {
    loadSettings().then(setSettings, (error) => setFailure(error.json?.detail ?? messageOf(error)));
  }, []);

  if (failure) return <Notice title="Rolecall did not answer">{failure}</Notice>;
  if (!settings) return null;
  const given = Object.entries({ cluster: settings.cluster, ...query }).filter(([, value]) => value);
  const path = `/${page}?${new URLSearchParams(given as string[][])}`;
  return <RelayedFrame key={path} path={path} settings={settings} />;
}

function RelayedFrame({ path, settings }: { path: string; settings: PluginSettings }) {
  const container = useRef<HTMLDivElement>(null);
  const [isSilent, setSilent] = useState(false);

  useEffect(() => {
    if (!container.current) return;
    const frame = embedRolecall(container.current, {
      url: `${settings.embedUrl}${path}`,
      fetch: (apiPath, init) => fetchThroughConsole(`${settings.basePath}${apiPath}`, init),
      theme: consoleTheme(),
      onReady: () => setSilent(false),
      onSilence: () => setSilent(true),
    });
    const stopWatching = watchConsoleTheme(frame.setTheme);
    return () => {
      stopWatching();
      frame.remove();
    };
  }, [path, settings]);

  return (
    <>
      {isSilent && (
        <Notice title="Rolecall cannot be shown here">
          The browser blocked its frame, or the page did not load.{' '}
          <a href={`${settings.publicUrl}${path}`} target="_blank" rel="noreferrer">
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
