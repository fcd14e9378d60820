'use client';

import type { ReactNode } from 'react';
import { useUrl } from '../url/use-url';
import { EmbedBar } from './embed-bar';
import { SideBar } from './side-bar';
import { useTheme } from './theme';
import { TopBar } from './top-bar';

export function Shell({ savedTheme, children }: { savedTheme?: string; children: ReactNode }) {
  const { embedded } = useUrl();
  const { theme } = useTheme(savedTheme);
  // Nothing in an embedded page takes its height from the window, because the frame takes its height from the page.
  if (embedded) {
    return (
      <div data-theme={theme}>
        <EmbedBar />
        <main className="p-3 sm:px-6">{children}</main>
      </div>
    );
  }
  return (
    <div data-theme={theme} className="lg:pl-52">
      <a href="#content" className="card fixed top-2 left-2 z-30 not-focus:-translate-y-20 px-3 py-1.5">
        Skip to content
      </a>
      <div className="fixed inset-y-0 left-0 w-52 overflow-y-auto border-r bg-surface max-lg:hidden">
        <SideBar />
      </div>
      <TopBar />
      <main id="content" className="mx-auto max-w-[90rem] px-3 pt-4 pb-16 sm:px-6 sm:pt-6">
        {children}
      </main>
    </div>
  );
}
