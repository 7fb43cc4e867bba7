import { computed, effect } from '@preact/signals';
import { theme } from '../store/store.ts';
import { matches } from './browser.ts';

const prefersDark = matches('(prefers-color-scheme: dark)');

export const isDark = computed(() => (theme.value === 'system' ? prefersDark.value : theme.value === 'dark'));

effect(() => {
  document.documentElement.dataset.theme = isDark.value ? 'dark' : 'light';
});
