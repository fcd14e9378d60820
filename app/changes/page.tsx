export { ChangesScreen as default } from '@/components/changes/changes-screen';

export const metadata = { title: 'Changes' };
