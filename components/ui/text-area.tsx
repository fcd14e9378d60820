import { type ComponentProps, useId } from 'react';

/** For pasted text. Ctrl+Enter submits its form. */
export function TextArea({ label, ...props }: { label: string } & ComponentProps<'textarea'>) {
  const id = useId();
  return (
    <div className="w-full space-y-1">
      <label htmlFor={id} className="field-label">
        {label}
      </label>
      <textarea
        id={id}
        spellCheck={false}
        autoCapitalize="none"
        className="control block h-auto! py-2 font-mono text-[0.78125rem]"
        onKeyDown={({ key, ctrlKey, metaKey, currentTarget }) => {
          if (key === 'Enter' && (ctrlKey || metaKey)) currentTarget.form?.requestSubmit();
        }}
        {...props}
      />
    </div>
  );
}
