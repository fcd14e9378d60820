export { RisksScreen as default } from '@/components/risks/risks-screen';

export const metadata = { title: 'Risks' };
